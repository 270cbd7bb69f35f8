#pragma once

#include "core/jobs/text/compare_job.h"

#include <QStringList>

namespace loupe {

struct OpenText {
    QString path;
    TextRole role = TextRole::Unknown;
    bool isRoleChosen = false; ///< otherwise it is guessed again as files come
    SharedTextFile file;
    ColumnChoice readWith; ///< they decide what is a header
    bool isOutdated = false;
};

struct TypedTexts {
    QString reference;
    QString candidate;
    bool byLine = true; ///< otherwise each text is one segment
};

/// The page keeps its three sources of text, and switches between them.
struct TextRequest {
    enum class Source { Typed, Files, Generated };

    Source source = Source::Typed;
    TypedTexts typed;
    std::vector<OpenText> files;
    ColumnChoice columns;
    std::shared_ptr<const Corpus> generated;
    bool isStillGenerating = false;

    CompareOptions options;
    bool isTestWanted = false; ///< large sets are tested only when the user asks
};

struct TextResult {
    TextRequest request;
    CompareResult scores;
    /// What the user must add before there is anything to score; empty if they have not begun.
    QString lacking;
    std::optional<Error> failure;
};

/// Names the files by their roles, with the choice of columns.
void noteFiles(const TextRequest& request, CompareRequest& compared);
void readWithColumns(OpenText& text, const ColumnChoice& columns, const Progress& progress);
/// Reads them, and gives each a role.
void addTextFiles(const QStringList& paths, TextRequest& request, const Progress& progress);

/// The scores come first, and then their test.
TextResult scoresFor(const TextRequest& request, const TextResult& earlier, const Progress& progress,
                     const std::function<void(TextResult)>& showPartial);

} // namespace loupe
