#include "core/tagging/tagged_text.h"

#include "core/base/parallel.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <ranges>

namespace loupe {
namespace {

struct LabelledPath {
    std::vector<TagId> tags;
    std::vector<std::int32_t> steps;
};

LabelledPath labelledPart(std::span<const TagId> path, std::span<const std::uint8_t> isLabelled) {
    LabelledPath part;
    for (std::int32_t step = 0; step < std::ssize(path); ++step) {
        if (isLabelled[step] != 0) {
            part.tags.push_back(path[step]);
            part.steps.push_back(step);
        }
    }
    return part;
}

} // namespace

std::vector<TagSpan> TaggedText::scoredSpans(std::span<const TagId> path, std::int64_t sentence,
                                             SpanMode mode) const {
    if (isLabelled.empty()) {
        return spansOf(path, tags, mode);
    }
    const LabelledPath part = labelledPart(path, of(isLabelled, sentence));
    std::vector<TagSpan> spans = spansOf(part.tags, tags, mode);
    for (TagSpan& span : spans) {
        span = {part.steps[span.begin],
                span.end < std::ssize(part.steps) ? part.steps[span.end] : part.steps.back() + 1, span.type};
    }
    return spans;
}

std::vector<std::int32_t> TaggedText::scoredIllFormedSteps(std::span<const TagId> path,
                                                           std::int64_t sentence) const {
    if (isLabelled.empty()) {
        return illFormedSteps(path, tags);
    }
    const LabelledPath part = labelledPart(path, of(isLabelled, sentence));
    std::vector<std::int32_t> steps = illFormedSteps(part.tags, tags);
    std::ranges::transform(steps, steps.begin(), [&](std::int32_t step) { return part.steps[step]; });
    return steps;
}

std::string TaggedText::textOf(std::int64_t sentence, std::int64_t begin, std::int64_t end) const {
    if (tokens.empty() || begin == end) {
        return fmt::format("{}", fmt::join(std::views::iota(begin, end), " "));
    }
    return std::string(
        view({tokens[starts[sentence] + begin].begin, tokens[starts[sentence] + end - 1].end}));
}

std::string TaggedText::textOf(std::int64_t sentence) const {
    return sentences.empty() ? textOf(sentence, 0, lengthOf(sentence))
                             : std::string(view(sentences[sentence]));
}

void TaggedText::addToken(std::string_view token, std::string_view separator) {
    text.append(std::ssize(tokens) == starts[sentences.size()] ? "" : separator).append(token);
    tokens.push_back(
        {static_cast<std::uint32_t>(text.size() - token.size()), static_cast<std::uint32_t>(text.size())});
}

void TaggedText::closeTextOfSentence() {
    sentences.push_back(
        {sentences.empty() ? 0 : sentences.back().end, static_cast<std::uint32_t>(text.size())});
}

float TaggedText::confidenceOf(std::span<const float> marginals, TagSpan span) const {
    if (marginals.empty()) {
        return std::numeric_limits<float>::quiet_NaN();
    }
    const std::span<const float> own = marginals.subspan(span.begin, span.end - span.begin);
    return hasMoves ? std::ranges::min(own)
                    : std::reduce(own.begin(), own.end()) / static_cast<float>(own.size());
}

std::vector<ScoredPath> bestPathsOf(const TaggedText& tagged, std::int64_t sentence, std::size_t count,
                                    CrfDecoder& decoder) {
    std::vector<ScoredPath> paths = decoder.bestPaths(tagged.emissionsOf(sentence), count);
    if (paths.empty()) {
        throw Error(fmt::format("every path through sequence {} has the score -inf", sentence),
                    "Check its emissions, and any constraints.");
    }
    return paths;
}

void decodeAll(TaggedText& tagged, bool withConfidence, const Progress& progress) {
    tagged.predicted.resize(tagged.starts.back());
    tagged.confidence.resize(withConfidence ? tagged.starts.back() : 0);
    forEachRun(tagged.size(), 0, progress, "Decoding", [&](std::size_t begin, std::size_t end) {
        CrfDecoder decoder(*tagged.crf);
        for (auto sentence = static_cast<std::int64_t>(begin); std::cmp_less(sentence, end); ++sentence) {
            if (tagged.lengthOf(sentence) == 0) {
                continue;
            }
            const std::vector<TagId> path = bestPathsOf(tagged, sentence, 1, decoder).front().tags;
            std::ranges::copy(path, tagged.predicted.begin() + tagged.starts[sentence]);
            if (withConfidence) {
                decoder.marginalise(tagged.emissionsOf(sentence));
                for (std::size_t step = 0; step < path.size(); ++step) {
                    tagged.confidence[tagged.starts[sentence] + step] =
                        static_cast<float>(decoder.marginals()[(step * tagged.tags.size()) + path[step]]);
                }
            }
        }
    });
}

} // namespace loupe
