#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"

#include <QStringList>

#include <vector>

class QWidget;

namespace loupe {

class Chart;

struct Exporting {
    const Path& path;
    const Progress& progress;
    std::vector<std::string>& warnings;
};

struct Export {
    QString title;
    QString suggestedName; ///< its suffix is the format's
    /// Runs on another thread, so it owns what it writes.
    std::function<void(const Exporting&)> write;
    /// Runs first, on this thread, to ask for options or to copy from widgets. It sets `write`, unless the
    /// user gives up.
    std::function<void(Export& prepared, QWidget* parent)> prepare;
    QStringList otherSuffixes;
};

/// `text` is called on this thread.
Export textExport(const QString& title, const QString& suggestedName,
                  const std::function<std::string()>& text);
/// As PNG, SVG or PDF, by the name that the user gives.
Export chartExport(const QString& title, const QString& stem, Chart& chart);

} // namespace loupe
