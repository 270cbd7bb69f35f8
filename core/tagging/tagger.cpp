#include "core/tagging/tagger.h"

#include "core/base/text.h"
#include "core/checkpoint/model_type.h"
#include "core/protocol/engine_model.h"
#include "core/tagging/reading/crf_layouts.h"
#include "core/tagging/tagger_calls.h"

#include <cmath>

namespace loupe {

Tagger openTagger(const TextModelSource& source, Device device, const Progress& progress) {
    const auto loaded = std::make_shared<EngineModel>();
    return {loaded->load(kLoadTagger, progress, source, device), loaded};
}

bool looksLikeTagger(const Path& path) {
    const auto classifiesTokens = [&] {
        return isTaggerClass(lowerCase(member(readJsonFile(path / "config.json"), "architectures").dump()));
    };
    return !lacFolderOf(path).empty() || (isAdapterFolder(path) && headOfFolder(path) == TextHead::Tags) ||
           (isFolder(path) && !transformersTypeOf(path).empty() && classifiesTokens());
}

TaggedText runTagger(const Tagger& tagger, std::span<const std::string_view> lines, bool isConstrained,
                     Assumptions& assumptions, const Progress& progress) {
    TaggedText text;
    for (const std::string_view line : lines) {
        text.text.append(line);
        text.closeTextOfSentence();
    }
    return runTagger(tagger, text, isConstrained, assumptions, progress);
}

TaggedText runTagger(const Tagger& tagger, const TaggedText& text, bool isConstrained,
                     Assumptions& assumptions, const Progress& progress) {
    if (tagger.isSegmentation && !text.tokens.empty()) {
        throw Error("a LAC model finds its own words, and cannot tag those of a gold file",
                    "Tag the text with tag run -o, and score that file with --gold.", tagger.files.front());
    }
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
    tagged.text = text.text;
    tagged.sentences = text.sentences;
    TokenScores scores =
        tagger.loaded->call(kScoreTokens, progress, text.text, text.sentences, {text.tokens, text.starts});
    tagged.tokens = std::move(scores.tokens);
    tagged.starts = std::move(scores.starts);
    tagged.emissions = std::move(scores.emissions);
    if (const auto bad =
            std::ranges::find_if(tagged.emissions, [](float score) { return !std::isfinite(score); });
        bad != tagged.emissions.end()) {
        throw Error("the model gives NaN or infinite scores", "Check its weights with inspect --check.",
                    tagger.files.front());
    }
    decodeAll(tagged, true, progress);
    return tagged;
}

Path lacFolderOf(const Path& path) {
    const Path given = path.has_filename() ? path : path.parent_path();
    for (const Path& folder : {given, isFile(given / "crfw") || given.extension() == ".dic"
                                          ? std::filesystem::absolute(given).parent_path()
                                          : given}) {
        if (isFile(folder / "word.dic") && isFile(folder / "tag.dic")) {
            return folder;
        }
    }
    return {};
}

} // namespace loupe
