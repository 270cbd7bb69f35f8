#pragma once

#include "core/tagging/tagger.h"

namespace loupe {

/// What the engine holds for a Tagger.
struct TaggingModel {
    TaggerFacts facts;
    /// Fills the emissions of a text that has its sentences, and its tokens unless it has those too.
    std::function<void(TaggedText&, const Progress&)> score;
};

TaggingModel openLac(const Path& folder, Device device, const Progress& progress);
TaggingModel openTokenTagger(const TextModelSource& source, Device device, const Progress& progress);

} // namespace loupe
