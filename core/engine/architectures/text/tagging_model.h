#pragma once

#include "core/tagging/tagger.h"

namespace loupe {

/// What the engine holds for a Tagger.
struct TaggingModel {
    TaggerFacts facts;
    /// Fills the tokens, their starts and the emissions of a text that has its sentences.
    std::function<void(TaggedText&, const Progress&)> score;
};

TaggingModel openLac(const Path& folder, Device device, const Progress& progress);
TaggingModel openBertTagger(const Path& path, Device device, const Progress& progress);

} // namespace loupe
