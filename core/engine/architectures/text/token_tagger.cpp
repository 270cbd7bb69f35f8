#include "core/base/text.h"
#include "core/engine/architectures/text/tagging_model.h"
#include "core/engine/architectures/text/text_graphs.h"
#include "core/engine/decoding/token_rows.h"
#include "core/engine/graph/tensors.h"
#include "core/tagging/reading/crf_layouts.h"

#include <c10/core/InferenceMode.h>
#include <fmt/format.h>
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

/// For a text that has its words, as transformers does with is_split_into_words.
Subwords splitGivenWords(const SubwordTokenizer& tokenizer, std::size_t room, const TaggedText& tagged) {
    CachingTokenizer caching(tokenizer);
    const Vocabulary& vocabulary = tokenizer.vocabulary;
    Subwords subwords;
    for (std::int64_t sentence = 0; sentence < tagged.size(); ++sentence) {
        const std::size_t first = subwords.ids.size();
        for (std::int64_t word = tagged.starts[sentence]; word < tagged.starts[sentence + 1]; ++word) {
            // A byte-level tagger is trained with add_prefix_space, whatever its tokenizer was saved with.
            const std::string text =
                (vocabulary.isByteLevel ? " " : "") + std::string(tagged.view(tagged.tokens[word]));
            subwords.words.push_back(word);
            std::ranges::transform(caching.tokenize(text), std::back_inserter(subwords.ids), &Token::id);
            // A word that the tokenizer drops, such as a soft hyphen, still needs a tag.
            subwords.ids.resize(std::max(subwords.ids.size(), subwords.words.size()),
                                std::max(vocabulary.unknown, 0));
            subwords.words.resize(subwords.ids.size(), -1);
        }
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
    const std::size_t room = std::max<std::int64_t>(1, longestInput - std::ssize(tokenizer->opening) -
                                                           std::ssize(tokenizer->closing));
    Subwords subwords = tagged.tokens.empty() ? splitIntoWords(*tokenizer, room, tagged)
                                              : splitGivenWords(*tokenizer, room, tagged);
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

TaggingModel openTokenTagger(const TextModelSource& source, Device device, const Progress& progress) {
    ModelFolder model(source, device, progress);
    model.assumeTagsIfUnknown();
    if (model.head() != TextHead::Tags || model.family().form != TextForm::Encoder) {
        throw Error(
            fmt::format("this {} is no encoder that classifies tokens", model.family().title),
            "Give a BERT, RoBERTa, XLM-R or DistilBERT that was saved from a ForTokenClassification class.");
    }
    const std::unique_ptr<Family> family = makeFamily(model);
    Graph graph = writeForward(model, *family);
    const Family::Facts& built = family->facts();
    TaggerFacts tagger{.tagNames = model.labels(built.classes),
                       .crf = Crf::neutral(built.classes),
                       .files = model.files(),
                       .warnings = model.accountForEverything()};
    std::ranges::copy_if(model.checkpoint().tensors, std::back_inserter(tagger.crfParts), isCrfPart);
    const auto bert = std::make_shared<const LoadedBert>(
        LoadedBert{std::move(graph), model.device(),
                   model.tokenizer() ? model.tokenizer() : openTokenizer(source.tokenizerFolder()),
                   built.longestInput, tagger.tagNames.size()});
    return {std::move(tagger), std::bind_front(scoreWords, bert)};
}

} // namespace loupe
