#pragma once

#include "core/jobs/workspace/document.h"

#include <QList>
#include <QStringList>

namespace loupe {

struct RecentEntry {
    QStringList files; ///< that were open together, such as a model and its picture
    Document document; ///< as it was last seen
};

/// Newest first.
QList<RecentEntry> recentEntries();
/// Puts it first, in the place of the entry that it has grown from.
void addRecentEntry(const RecentEntry& entry);
/// Only those that are among them.
void refreshRecentEntries(const QList<RecentEntry>& entries);
void clearRecentEntries();

QString recentTitle(const QStringList& sources);
QString titleOf(const Document& document);

} // namespace loupe
