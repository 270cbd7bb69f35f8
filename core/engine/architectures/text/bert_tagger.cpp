#include "core/base/text.h"
#include "core/engine/architectures/text/bert.h"
#include "core/engine/architectures/text/tagging_model.h"
#include "core/engine/decoding/token_rows.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/tensors.h"
#include "core/tagging/reading/crf_layouts.h"
#include "core/tagging/reading/tag_list.h"

#include <c10/core/InferenceMode.h>
namespace loupe {
namespace {

constexpr std::size_t kTokensInBertBatch = 2048;

/// A run of a sentence's tokens that the model sees at once. It answers for those that have more context here
/// than in its neighbours.
struct TokenWindow {
    std::size_t begin;
    std::size_t end;
    std::size_t answersFrom;
    std::size_t answersTo;
};

void addWindows(std::size_t first, std::size_t end, std::size_t room, std::vector<TokenWindow>& windows) {
    const std::size_t margin = room / 8;
    for (std::size_t from = first; from < end; from = windows.back().answersTo) {
        const std::size_t stop = std::min(end, from - (from == first ? 0 : margin) + room);
        windows.push_back(
            {stop - std::min(room, stop - first), stop, from, stop == end ? end : stop - margin});
    }
}

struct Subwords {
    std::vector<TokenId> ids;
    Integers words; ///< for each, the word that it opens, or -1
    std::vector<TokenWindow> windows;
};

Subwords splitIntoWords(const SubwordTokenizer& tokenizer, std::size_t room, TaggedText& tagged) {
    CachingTokenizer caching(tokenizer);
    Subwords subwords;
    for (const TextRun sentence : tagged.sentences) {
        std::vector<std::uint32_t> bytes; // where each code point starts
        for (std::uint32_t at = sentence.begin; at <= sentence.end; ++at) {
            if (at == sentence.end || !continuesCharacter(tagged.text[at])) {
                bytes.push_back(at);
            }
        }
        const std::size_t first = subwords.ids.size();
        for (const Token& token : caching.tokenize(tagged.view(sentence))) {
            subwords.ids.push_back(token.id);
            subwords.words.push_back(token.startsWord ? std::ssize(tagged.tokens) : -1);
            if (token.startsWord) {
                tagged.tokens.push_back({.begin = bytes[token.span.begin]});
            }
            tagged.tokens.back().end = bytes[token.span.end];
        }
        tagged.starts.push_back(std::ssize(tagged.tokens));
        addWindows(first, subwords.ids.size(), room, subwords.windows);
    }
    return subwords;
}

struct LoadedBert {
    Graph graph;
    at::Device device;
    std::shared_ptr<const SubwordTokenizer> tokenizer;
    std::int64_t longestInput; ///< with the special tokens
    std::size_t tags;
};

/// A word has the scores of its first token, as under transformers' aggregation "first".
void scoreWords(const std::shared_ptr<const LoadedBert>& bert, TaggedText& tagged, const Progress& progress) {
    const c10::InferenceMode noGradients;
    const auto& [graph, device, tokenizer, longestInput, tags] = *bert;
    const std::size_t opening = tokenizer->opening.size();
    Subwords subwords =
        splitIntoWords(*tokenizer,
                       std::max<std::int64_t>(1, longestInput - std::ssize(tokenizer->opening) -
                                                     std::ssize(tokenizer->closing)),
                       tagged);
    std::ranges::stable_sort(subwords.windows, std::greater(),
                             [](const TokenWindow& window) { return window.end - window.begin; });
    tagged.emissions.resize(tagged.tokens.size() * tags);
    for (std::span rest(subwords.windows); !rest.empty();) {
        progress.report("Tagging", subwords.windows.size() - rest.size(), subwords.windows.size());
        const std::span batch = rest.first(
            std::clamp<std::size_t>(kTokensInBertBatch / (rest[0].end - rest[0].begin + 2), 1, rest.size()));
        TokenRows rows;
        for (const TokenWindow& window : batch) {
            std::vector<TokenId>& row = rows.emplace_back(tokenizer->opening);
            row.insert(row.end(), subwords.ids.data() + window.begin, subwords.ids.data() + window.end);
            row.insert(row.end(), tokenizer->closing.begin(), tokenizer->closing.end());
        }
        const FloatArray scores = toFloatArray(
            interpretNamed(graph, paddedInputs(rows, /*padsLeft=*/false, device), progress).at(kLogits));
        for (std::size_t row = 0; row < batch.size(); ++row) {
            for (std::size_t token = batch[row].answersFrom; token < batch[row].answersTo; ++token) {
                if (const std::int64_t word = subwords.words[token]; word >= 0) {
                    std::copy_n(
                        &scores.values[((row * scores.shape[1]) + opening + token - batch[row].begin) * tags],
                        tags, &tagged.emissions[word * tags]);
                }
            }
        }
        rest = rest.subspan(batch.size());
    }
}

} // namespace

TaggingModel openBertTagger(const Path& path, Device device, const Progress& progress) {
    ModelFolder model(path, {"bert"}, "tag text", device, progress);
    TaggerFacts tagger{.tagNames = member(model.config(), "id2label").is_object()
                                       ? readTagList(model.folder() / "config.json")
                                       : std::vector<std::string>{"LABEL_0", "LABEL_1"},
                       .files = model.files()};
    const auto bert = std::make_shared<const LoadedBert>(LoadedBert{
        withPackedLinears(buildBertTagger(model, std::ssize(tagger.tagNames)), progress), model.device(),
        model.tokenizer(), model.size("max_position_embeddings"), tagger.tagNames.size()});
    tagger.crf = Crf::neutral(tagger.tagNames.size());
    for (const NamedTensor& named : model.checkpoint().tensors) {
        if (isCrfPart(named)) {
            tagger.crfParts.push_back(named);
            model.skip(named.name);
        }
    }
    model.refuseUnusedWeights();
    return {std::move(tagger), std::bind_front(scoreWords, bert)};
}

} // namespace loupe
