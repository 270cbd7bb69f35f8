#include "ui/shell/recent_files.h"

#include "ui/shell/file_set.h"

#include <QSettings>

#include <algorithm>

namespace loupe {
namespace {

constexpr int kMostRecentFiles = 8;

void storeRecentFiles(const QList<QStringList>& recent) {
    QSettings settings;
    settings.remove("recent");
    settings.beginWriteArray("recent");
    for (int index = 0; index < std::min<qsizetype>(recent.size(), kMostRecentFiles); ++index) {
        settings.setArrayIndex(index);
        settings.setValue("files", recent[index]);
    }
    settings.endArray();
}

} // namespace

QList<QStringList> recentFiles() {
    QSettings settings;
    QList<QStringList> recent;
    const int count = std::min(settings.beginReadArray("recent"), kMostRecentFiles);
    for (int index = 0; index < count; ++index) {
        settings.setArrayIndex(index);
        recent << settings.value("files").toStringList();
    }
    recent.removeAll(QStringList());
    return recent;
}

void addRecentFiles(const QStringList& sources) {
    // One entry for each model, with its latest picture, so that a folder of pictures does not push out the
    // rest.
    QList<QStringList> recent = recentFiles();
    if (recent.isEmpty() || recent.front() != sources) {
        recent.removeIf([&](const QStringList& old) {
            return old.front() == sources.front() && old.size() == sources.size();
        });
        recent.prepend(sources);
        storeRecentFiles(recent);
    }
}

void clearRecentFiles() {
    storeRecentFiles({});
}

QString recentTitle(const QStringList& sources) {
    QStringList names;
    std::ranges::transform(sources, std::back_inserter(names), shortName);
    return names.join("  +  ");
}

} // namespace loupe
