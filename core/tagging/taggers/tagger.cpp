#include "core/tagging/taggers/tagger.h"

#include <cmath>

namespace loupe {

Tagger openTagger(const Path& path, Device device, const Progress& progress) {
    return blaming(path, [&] {
        if (const Path folder = lacFolderOf(path); !folder.empty()) {
            return openLac(folder, resolveDevice(device), progress);
        }
        throw Error(isFolder(path) || isFile(path) ? "this is no tagger that can be run"
                                                   : "there is no such folder",
                    "Give the folder of a LAC model, with its word.dic and tag.dic. For another model, save "
                    "its emissions and use tag decode.");
    });
}

bool looksLikeTagger(const Path& path) {
    return !lacFolderOf(path).empty();
}

TaggedText runTagger(const Tagger& tagger, std::span<const std::string_view> lines, bool isConstrained,
                     Assumptions& assumptions, const Progress& progress) {
    TaggedText tagged{.tags = makeTagSet(tagger.tagNames, assumptions),
                      .isSegmentation = tagger.isSegmentation,
                      .hasMoves = tagger.hasMoves,
                      .warnings = tagger.warnings};
    tagged.crf = std::make_shared<Crf>(isConstrained ? tagger.crf.constrainedTo(tagged.tags) : tagger.crf);
    for (const std::string_view line : lines) {
        tagged.text.append(line);
        tagged.closeTextOfSentence();
    }
    tagger.score(tagged, progress);
    if (const auto bad =
            std::ranges::find_if(tagged.emissions, [](float score) { return !std::isfinite(score); });
        bad != tagged.emissions.end()) {
        throw Error("the model gives NaN or infinite scores", "Check its weights with inspect --check.",
                    tagger.files.front());
    }
    decodeAll(tagged, true, progress);
    return tagged;
}

std::vector<std::string_view> linesOf(const TextFile& file) {
    std::vector<std::string_view> lines;
    for (std::size_t index = 0; index < file.segments; ++index) {
        const std::string_view line = (*file.columns[0].texts[0])[index];
        lines.push_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    }
    return lines;
}

} // namespace loupe
