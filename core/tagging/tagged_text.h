#pragma once

#include "core/base/progress.h"
#include "core/batch/batch.h"
#include "core/tagging/crf.h"
#include "core/tagging/spans.h"

namespace loupe {

/// A part of a TaggedText's text, in bytes.
struct TextRun {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
};

/// Sentences with a tag for each token, and whatever else is known about them. The tokens of sentence s are
/// those from starts[s] to starts[s + 1].
struct TaggedText {
    TagSet tags;
    Integers starts{0};
    std::string text;
    std::vector<TextRun> sentences; ///< these two are empty where there is no text
    std::vector<TextRun> tokens;
    std::vector<TagId> predicted;
    std::vector<TagId> gold;
    /// For each step, where some have no gold tag, as the later pieces of a word. They are decoded, but not
    /// scored.
    std::vector<std::uint8_t> isLabelled;
    bool isSegmentation = false; ///< its spans are words, which cover the text

    std::shared_ptr<const Crf> crf;
    bool hasMoves = false;         ///< otherwise the CRF is neutral
    std::vector<float> emissions;  ///< [tokens, tags]
    std::vector<float> confidence; ///< the marginal of each predicted tag
    std::vector<TagId> idsInFile;  ///< where they differ from ours, as Flair's may
    std::vector<std::string> warnings;

    std::int64_t size() const { return std::ssize(starts) - 1; }
    std::int64_t lengthOf(std::int64_t sentence) const { return starts[sentence + 1] - starts[sentence]; }
    template <class Element>
    std::span<const Element> of(const std::vector<Element>& values, std::int64_t sentence,
                                std::size_t each = 1) const {
        return values.empty() ? std::span(values)
                              : std::span(values).subspan(starts[sentence] * each, lengthOf(sentence) * each);
    }
    std::span<const float> emissionsOf(std::int64_t sentence) const {
        return of(emissions, sentence, tags.size());
    }
    std::string_view view(TextRun run) const {
        return std::string_view(text).substr(run.begin, run.end - run.begin);
    }
    /// Without text, its steps' numbers.
    std::string textOf(std::int64_t sentence, std::int64_t begin, std::int64_t end) const;
    std::string textOf(std::int64_t sentence) const;
    std::string typeName(int type) const { return type == kNoType ? "O" : tags.types[type]; }
    SpanMode modeFor(bool isStrict) const {
        return isStrict ? SpanMode::Strict : isSegmentation ? SpanMode::Words : SpanMode::Lenient;
    }

    bool hasGoldAt(std::int64_t sentence, std::int64_t step) const {
        return !gold.empty() && (isLabelled.empty() || isLabelled[starts[sentence] + step] != 0);
    }
    /// Of a sentence's path, over the steps that are scored.
    std::vector<TagSpan> scoredSpans(std::span<const TagId> path, std::int64_t sentence, SpanMode mode) const;
    std::vector<std::int32_t> scoredIllFormedSteps(std::span<const TagId> path, std::int64_t sentence) const;

    /// From its tags' marginals: under a CRF the lowest, and else the mean, as transformers gives it. NaN
    /// without any.
    float confidenceOf(std::span<const float> marginals, TagSpan span) const;

    /// Adds a token to the text, after `separator` unless it opens a sentence.
    void addToken(std::string_view token, std::string_view separator);
    /// Closes a sentence over the tokens added since the last.
    void closeTextOfSentence();
};

/// Fills `predicted`, and with `withConfidence` that too, from the emissions.
void decodeAll(TaggedText& tagged, bool withConfidence, const Progress& progress = {});
/// Throws, naming the sentence, if no path is possible.
std::vector<ScoredPath> bestPathsOf(const TaggedText& tagged, std::int64_t sentence, std::size_t count,
                                    CrfDecoder& decoder);

} // namespace loupe
