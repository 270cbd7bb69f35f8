#pragma once

#include <QList>
#include <QStringList>

namespace loupe {

/// Newest first. Each is the files that were open together, such as a model and its picture.
QList<QStringList> recentFiles();
void addRecentFiles(const QStringList& sources);
void clearRecentFiles();

QString recentTitle(const QStringList& sources);

} // namespace loupe
