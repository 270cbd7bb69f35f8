#include "core/tagging/review.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace loupe {
namespace {

template <class Take>
void forEachMove(std::span<const TagId> path, Take take) {
    for (std::size_t step = 0; step <= path.size() && !path.empty(); ++step) {
        take(std::pair<int, int>(step == 0 ? kEdgeOfSentence : path[step - 1],
                                 step == path.size() ? kEdgeOfSentence : path[step]));
    }
}

bool suits(const SpanVerdict& verdict, const TaggingFilter& filter) {
    return (filter.kind != TaggingFilter::AnyError || verdict.outcome != SpanOutcome::Correct) &&
           (filter.kind != TaggingFilter::Outcome || verdict.outcome == filter.outcome) &&
           (!filter.type || verdict.goldType == filter.type || verdict.predictedType == filter.type) &&
           verdict.goldType == filter.goldType.value_or(verdict.goldType) &&
           verdict.predictedType == filter.predictedType.value_or(verdict.predictedType);
}

bool isUncertain(const TaggingReview& review, std::int64_t sentence, std::optional<int> type) {
    const TaggedText& tagged = *review.tagged;
    if (!(review.sentences[sentence].confidence < kLowConfidence)) {
        return false;
    }
    return !type ||
           std::ranges::any_of(
               spansOf(tagged.of(tagged.predicted, sentence), tagged.tags, review.mode), [&](TagSpan span) {
                   return span.type == type &&
                          tagged.confidenceOf(tagged.of(tagged.confidence, sentence), span) < kLowConfidence;
               });
}

} // namespace

std::string TaggingReview::Sentence::errors() const {
    std::vector<std::string> parts;
    for (std::size_t outcome = 1; outcome < kSpanOutcomeNames.size(); ++outcome) {
        if (const auto count =
                std::ranges::count(verdicts, static_cast<SpanOutcome>(outcome), &SpanVerdict::outcome);
            count > 0) {
            parts.push_back(fmt::format("{} {}", count, kSpanOutcomeNames.at(outcome)));
        }
    }
    if (isIllFormed) {
        parts.emplace_back("ill-formed");
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

Integers TaggingReview::sentencesFor(const TaggingFilter& filter) const {
    const bool asksOfSpans =
        filter.kind == TaggingFilter::AnyError || filter.kind == TaggingFilter::Outcome || filter.type;
    Integers found;
    for (std::int64_t index = 0; index < std::ssize(sentences); ++index) {
        bool hasMove = !filter.move;
        forEachMove(tagged->of(tagged->predicted, index).first(hasMove ? 0 : tagged->lengthOf(index)),
                    [&](std::pair<int, int> move) { hasMove = hasMove || move == filter.move; });
        if (hasMove &&
            (!asksOfSpans ||
             std::ranges::any_of(sentences[index].verdicts,
                                 [&](const SpanVerdict& verdict) { return suits(verdict, filter); })) &&
            (filter.kind != TaggingFilter::Differing || sentences[index].differs) &&
            (filter.kind != TaggingFilter::IllFormed || sentences[index].isIllFormed) &&
            (filter.kind != TaggingFilter::Uncertain || isUncertain(*this, index, filter.type))) {
            found.push_back(index);
        }
    }
    return found;
}

TaggingReview reviewTagging(std::shared_ptr<const TaggedText> tagged, bool isStrict,
                            const Progress& progress) {
    TaggingReview review{std::move(tagged)};
    const TaggedText& text = *review.tagged;
    review.mode = text.modeFor(isStrict);
    if (!text.gold.empty()) {
        review.scores = scoreSpans(text, isStrict, progress);
        review.mode = review.scores->mode;
    }
    for (std::int64_t index = 0; index < text.size(); ++index) {
        progress.throwIfCancelled();
        const std::span<const TagId> path = text.of(text.predicted, index);
        const std::vector<TagSpan> predicted = text.scoredSpans(path, index, review.mode);
        review.sentences.push_back(
            {judgeSpans(text.gold.empty() ? predicted
                                          : text.scoredSpans(text.of(text.gold, index), index, review.mode),
                        predicted),
             text.of(text.confidence, index).empty() ? std::numeric_limits<float>::quiet_NaN()
                                                     : std::ranges::min(text.of(text.confidence, index)),
             !text.scoredIllFormedSteps(path, index).empty()});
        forEachMove(path, [&](std::pair<int, int> move) { ++review.moves[move]; });
        for (const SpanVerdict& verdict : review.sentences.back().verdicts) {
            ++review.confusions[{verdict.outcome, verdict.goldType,
                                 verdict.outcome == SpanOutcome::WrongBoundary ? kNoType
                                                                               : verdict.predictedType}];
        }
    }
    return review;
}

} // namespace loupe
