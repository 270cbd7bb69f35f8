#include "ui/shell/recent_files.h"

#include "core/base/error.h"
#include "core/jobs/workspace/workspace.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"

#include <QSettings>

#include <algorithm>

namespace loupe {
namespace {

constexpr int kMostRecentEntries = 8;
constexpr int kMostNamesInTitle = 6;

void storeRecentEntries(const QList<RecentEntry>& recent) {
    QSettings settings;
    settings.remove("recent");
    settings.beginWriteArray("recent");
    for (int index = 0; index < std::min<qsizetype>(recent.size(), kMostRecentEntries); ++index) {
        settings.setArrayIndex(index);
        settings.setValue("files", recent[index].files);
        settings.setValue("document", QString::fromStdString(keptTextOf({recent[index].document})));
    }
    settings.endArray();
}

/// An entry with no document that can be read still has its files.
Document recentDocumentIn(const QString& text, const QStringList& files) {
    Document unsorted{.files = {{Document::kGiven, stdStrings(files)}}, .mayDownload = true};
    try {
        const std::vector<Document> documents = keptDocumentsIn(text.toStdString());
        return documents.empty() ? unsorted : documents.front();
    } catch (const Error&) {
        return unsorted;
    }
}

} // namespace

QList<RecentEntry> recentEntries() {
    QSettings settings;
    QList<RecentEntry> recent;
    const int count = std::min(settings.beginReadArray("recent"), kMostRecentEntries);
    for (int index = 0; index < count; ++index) {
        settings.setArrayIndex(index);
        if (const QStringList files = settings.value("files").toStringList(); !files.isEmpty()) {
            recent.append({files, recentDocumentIn(settings.value("document").toString(), files)});
        }
    }
    return recent;
}

void addRecentEntry(const RecentEntry& entry) {
    QList<RecentEntry> recent = recentEntries();
    recent.removeIf([&](const RecentEntry& old) {
        return old.document.page.empty() ? old.files == entry.files
                                         : old.document.page == entry.document.page &&
                                               entry.files.mid(0, old.files.size()) == old.files;
    });
    recent.prepend(entry);
    storeRecentEntries(recent);
}

void refreshRecentEntries(const QList<RecentEntry>& entries) {
    QList<RecentEntry> recent = recentEntries();
    bool hasChanged = false;
    for (const RecentEntry& entry : entries) {
        const auto known = std::ranges::find_if(recent, [&](const RecentEntry& old) {
            return old.files == entry.files && old.document.page == entry.document.page;
        });
        if (known != recent.end() && known->document != entry.document) {
            *known = entry;
            hasChanged = true;
        }
    }
    if (hasChanged) {
        storeRecentEntries(recent);
    }
}

void clearRecentEntries() {
    storeRecentEntries({});
}

QString recentTitle(const QStringList& sources) {
    QStringList names;
    std::ranges::transform(sources.mid(0, kMostNamesInTitle), std::back_inserter(names), shortName);
    if (sources.size() > names.size()) {
        names << QObject::tr("%1 more").arg(sources.size() - names.size());
    }
    return names.join("  +  ");
}

QString titleOf(const Document& document) {
    if (!document.title.empty()) {
        return shown(document.title);
    }
    return document.files.empty() ? QObject::tr("Typed text") : recentTitle(qtStrings(document.allFiles()));
}

} // namespace loupe
