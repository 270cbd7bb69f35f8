#include "core/engine/decoding/tagger.h"

#include "core/base/text.h"
#include "core/engine/decoding/generator.h"
#include "core/tagging/reading/crf_layouts.h"

#include <cmath>

namespace loupe {

Tagger openTagger(const Path& path, Device device, const Progress& progress) {
    return blaming(path, [&] {
        if (const Path folder = lacFolderOf(path); !folder.empty()) {
            return openLac(folder, resolveDevice(device), progress);
        }
        return openBertTagger(path, device, progress);
    });
}

bool looksLikeTagger(const Path& path) {
    const auto classifiesTokens = [&] {
        const std::string architectures =
            lowerCase(member(readJsonFile(path / "config.json"), "architectures").dump());
        return contains(architectures, "token") || contains(architectures, "crf") ||
               contains(architectures, "forner");
    };
    return !lacFolderOf(path).empty() ||
           (isFolder(path) && !transformersTypeOf(path).empty() && classifiesTokens());
}

TaggedText runTagger(const Tagger& tagger, std::span<const std::string_view> lines, bool isConstrained,
                     Assumptions& assumptions, const Progress& progress) {
    const std::optional<StoredCrf> stored = blaming(tagger.files.front(), [&] {
        return readCrf(tagger.crfParts, tagger.tagNames.size(), tagger.tagNames, assumptions);
    });
    if (stored && stored->columns.size() != tagger.tagNames.size()) {
        throw Error(
            "its CRF has tags for the start and the stop among the classifier's, which is not supported",
            "Save its emissions, and use tag decode.", tagger.files.front());
    }
    const Crf& crf = stored ? stored->crf : tagger.crf;
    TaggedText tagged{.tags = makeTagSet(tagger.tagNames, assumptions),
                      .isSegmentation = tagger.isSegmentation,
                      .hasMoves = tagger.hasMoves || stored,
                      .warnings = tagger.warnings};
    if (const auto doubt = stored ? doubtAboutDirection(crf, tagged.tags) : std::nullopt) {
        tagged.warnings.push_back(*doubt);
    }
    tagged.crf = std::make_shared<Crf>(isConstrained ? crf.constrainedTo(tagged.tags) : crf);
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

} // namespace loupe
