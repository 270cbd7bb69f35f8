#pragma once

#include "core/generation/text_families.h"
#include "core/protocol/device.h"
#include "core/tagging/crf.h"
#include "core/tagging/tagged_text.h"
#include "core/tensor/walk.h"

namespace loupe {

/// What is known of a model that gives each token of a text a score for each tag.
struct TaggerFacts {
    std::vector<std::string> tagNames;
    Crf crf;
    bool hasMoves = false;
    /// In place of those two, where the files do not say how the transitions are laid out.
    std::vector<NamedTensor> crfParts;
    bool isSegmentation = false;
    std::vector<Path> files;
    std::vector<std::string> warnings;
};

class EngineModel;

/// Such a model, loaded in the engine. Threads may share it.
struct Tagger : TaggerFacts {
    std::shared_ptr<const EngineModel> loaded;
};

/// From a model's folder.
Tagger openTagger(const TextModelSource& source, Device device, const Progress& progress = {});
bool looksLikeTagger(const Path& path);

/// A sentence for each line, also for an empty one.
TaggedText runTagger(const Tagger& tagger, std::span<const std::string_view> lines, bool isConstrained,
                     Assumptions& assumptions, const Progress& progress = {});

/// For a text that has its sentences. Where it has its words too, each of those gets a tag.
TaggedText runTagger(const Tagger& tagger, const TaggedText& text, bool isConstrained,
                     Assumptions& assumptions, const Progress& progress = {});

/// The folder with word.dic and tag.dic, which may be the one above `path`. Empty if there is none.
Path lacFolderOf(const Path& path);

} // namespace loupe
