#pragma once

#include "core/base/assumptions.h"
#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/tagging/tagged_text.h"

namespace loupe {

struct ScoreFileOptions {
    std::string tags; ///< a list or a file; by default what the scores' file names
    Path crf;         ///< a checkpoint with the transitions, if the scores' file has none
    Path text;        ///< a line for each sequence
    bool isConstrained = false;
};

/// Emissions with their CRF, which are not decoded yet, or tag ids that are. The file may also hold gold
/// tags, the tags' names and the tokens.
TaggedText readScoreFile(const Path& path, const ScoreFileOptions& options, Assumptions& assumptions,
                         const Progress& progress = {});

/// It is quick, and never throws.
bool looksLikeScoreFile(const Path& path);

} // namespace loupe
