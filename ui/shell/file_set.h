#pragma once

#include "core/base/file.h"

#include <QStringList>

#include <vector>

namespace loupe {

/// Files that were opened together, sorted by what their content shows them to be.
struct FileSet {
    QStringList checkpoints; ///< files, model folders and hf: names
    QStringList pictures;    ///< files, folders of them, and arrays that are a model's input
    QStringList texts;       ///< lines, JSONL or tables

    bool isCarriedOver = false; ///< from another page, and not given to this one

    /// What came with a model is text, and so for no vision model.
    bool hasTextsForModel() const;
    QStringList all() const { return checkpoints + pictures + texts; }
};

/// A file of no known kind goes where it was most likely meant, so that its error names what is missing.
/// `hasModel` says that the current page has a model and waits for pictures.
FileSet sortFiles(const QStringList& sources, bool hasModel);

/// Lines or records, a workbook too.
bool looksLikeText(const QString& source);

/// The order of dropped, picked or globbed files is chance, so those named like a reference are put first.
QStringList referencesFirst(QStringList sources);

/// The last part of a path, or a whole hf: name.
QString shortName(const QString& source);

std::vector<Path> pathsOf(const QStringList& sources);

} // namespace loupe
