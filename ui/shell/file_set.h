#pragma once

#include "core/jobs/identify.h"

#include <QStringList>

namespace loupe {

/// What identify() found, in Qt's strings. A page also tells with it what it has open.
struct FileSet {
    QStringList checkpoints;
    QStringList pictures;
    QStringList texts;
    std::map<std::string, FileFacts> facts;
    bool isCarriedOver = false; ///< from another page, and not given to this one

    QStringList all() const { return checkpoints + pictures + texts; }
    /// All false for a file that was not looked at.
    FileFacts factsOf(const QString& source) const;
    qsizetype countOf(const QStringList& sources, const std::function<bool(const FileFacts&)>& test) const;
    /// What came with a model is text, and so for no vision model.
    bool hasTextsForModel() const;
};

FileSet fileSetOf(const Identified& identified);

/// The last part of a path, or a whole hf: name.
QString shortName(const QString& source);
std::vector<Path> pathsOf(const QStringList& sources);
std::vector<std::string> stdStrings(const QStringList& texts);
QStringList qtStrings(const std::vector<std::string>& texts);

} // namespace loupe
