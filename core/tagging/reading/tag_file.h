#pragma once

#include "core/base/assumptions.h"
#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/tagging/tagged_text.h"
#include "core/text/input/text_file.h"

namespace loupe {

/// Columns, CoNLL-U or JSONL with predicted tags, and perhaps gold ones, which `gold` replaces. `names` are
/// those of tags that stand as numbers. It picks the assumptions "gold-column", "pred-column" and "scheme".
TaggedText readTagFile(const TextSource& source, const std::optional<TextSource>& gold,
                       Assumptions& assumptions, const Progress& progress = {},
                       const std::vector<std::string>& names = {});

/// A file of gold tags, whose words `predict` is given and tags.
TaggedText readAndPredict(const TextSource& gold, const std::function<TaggedText(const TaggedText&)>& predict,
                          Assumptions& assumptions, const Progress& progress = {},
                          const std::vector<std::string>& names = {});

struct TagFileGlimpse {
    bool isTagFile = false;
    bool hasGold = false;          ///< beside its predictions
    bool namesPredictions = false; ///< its header calls its tags so
    std::string opening;           ///< its first words
};

/// By its name, or its first lines. It never throws.
TagFileGlimpse glimpseTagFile(const Path& path);

} // namespace loupe
