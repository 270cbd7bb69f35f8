#include "core/tagging/span_scores.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {
namespace {

double shareOf(std::int64_t part, std::int64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<std::string> doubtsAboutScores(const TaggedText& tagged, const SpanScores& scores,
                                           std::int64_t illFormedGold) {
    std::vector<std::string> doubts;
    const auto isOnBothSides = [](const auto& type) {
        return type.second.gold > 0 && type.second.predicted > 0;
    };
    if (scores.total.gold > 0 && scores.total.predicted > 0 &&
        std::ranges::none_of(scores.types, isOnBothSides)) {
        doubts.emplace_back("The gold and the predicted tags have no type in common. Check their columns, "
                            "and that both name the types alike.");
    }
    std::map<std::string, int> byLowerCase;
    for (const auto& [type, counts] : scores.types) {
        if (const auto [other, isNew] = byLowerCase.emplace(lowerCase(tagged.typeName(type)), type); !isNew) {
            doubts.push_back(fmt::format("{} and {} count as different types.",
                                         inQuotes(tagged.typeName(other->second)),
                                         inQuotes(tagged.typeName(type))));
        }
    }
    if (illFormedGold > 0) {
        doubts.push_back(fmt::format(
            "{} not allowed in {}. Such spans are {}.",
            formatCount(illFormedGold, "gold tag stands where it is", "gold tags stand where they are"),
            tagged.tags.schemeTitle(), scores.mode == SpanMode::Strict ? "dropped" : "repaired"));
    }
    if (scores.mode == SpanMode::Strict && tagged.tags.scheme == Scheme::Ioe1) {
        doubts.emplace_back(
            "As in seqeval, strict IOE1 drops most spans that are a lone E, though they are well formed.");
    }
    return doubts;
}

} // namespace

std::vector<SpanVerdict> judgeSpans(std::span<const TagSpan> gold, std::span<const TagSpan> predicted) {
    const auto firstOverlap = [](std::span<const TagSpan> spans, TagSpan span) {
        const auto next = std::ranges::upper_bound(spans, span.begin, {}, &TagSpan::end);
        return next != spans.end() && next->begin < span.end ? &*next : nullptr;
    };
    std::vector<SpanVerdict> verdicts;
    for (const TagSpan span : gold) {
        if (const TagSpan* found = firstOverlap(predicted, span)) {
            const bool hasSameEnds = found->begin == span.begin && found->end == span.end;
            verdicts.push_back({!hasSameEnds               ? SpanOutcome::WrongBoundary
                                : found->type == span.type ? SpanOutcome::Correct
                                                           : SpanOutcome::WrongType,
                                span.type, found->type});
        } else {
            verdicts.push_back({SpanOutcome::Missed, span.type});
        }
    }
    for (const TagSpan span : predicted) {
        if (firstOverlap(gold, span) == nullptr) {
            verdicts.push_back({SpanOutcome::Spurious, kNoType, span.type});
        }
    }
    return verdicts;
}

SpanMeasures SpanCounts::measures() const {
    return {shareOf(correct, predicted), shareOf(correct, gold), shareOf(2 * correct, gold + predicted)};
}

SpanScores scoreSpans(const TaggedText& tagged, bool isStrict, const Progress& progress) {
    SpanScores scores{isStrict ? SpanMode::Strict : SpanMode::Lenient};
    std::int64_t illFormedGold = 0;
    for (std::int64_t sentence = 0; sentence < tagged.size(); ++sentence) {
        progress.throwIfCancelled();
        const std::vector<TagSpan> gold =
            tagged.scoredSpans(tagged.of(tagged.gold, sentence), sentence, scores.mode);
        const std::vector<TagSpan> predicted =
            tagged.scoredSpans(tagged.of(tagged.predicted, sentence), sentence, scores.mode);
        SpanCounts& own = scores.bySentence.emplace_back(SpanCounts{std::ssize(gold), std::ssize(predicted)});
        std::ranges::for_each(gold, [&](TagSpan span) { ++scores.types[span.type].gold; });
        std::ranges::for_each(predicted, [&](TagSpan span) { ++scores.types[span.type].predicted; });
        for (const SpanVerdict verdict : judgeSpans(gold, predicted)) {
            ++scores.outcomes.at(static_cast<std::size_t>(verdict.outcome));
            if (verdict.outcome == SpanOutcome::Correct) {
                ++scores.types[verdict.goldType].correct;
                ++own.correct;
            }
        }
        illFormedGold += std::ssize(tagged.scoredIllFormedSteps(tagged.of(tagged.gold, sentence), sentence));
        scores.illFormedPredictions +=
            std::ssize(tagged.scoredIllFormedSteps(tagged.of(tagged.predicted, sentence), sentence));
    }
    std::int64_t equal = 0;
    for (std::size_t step = 0; step < tagged.gold.size(); ++step) {
        if (tagged.isLabelled.empty() || tagged.isLabelled[step] != 0) {
            ++scores.tokens;
            equal += tagged.gold[step] == tagged.predicted[step] ? 1 : 0;
        }
    }
    scores.accuracy = shareOf(equal, scores.tokens);
    for (const auto& [type, counts] : scores.types) {
        const SpanMeasures own = counts.measures();
        const double weight = shareOf(1, std::ssize(scores.types));
        scores.total = {scores.total.gold + counts.gold, scores.total.predicted + counts.predicted,
                        scores.total.correct + counts.correct};
        scores.macro = {scores.macro.precision + (weight * own.precision),
                        scores.macro.recall + (weight * own.recall), scores.macro.f + (weight * own.f)};
    }
    scores.warnings = doubtsAboutScores(tagged, scores, illFormedGold);
    return scores;
}

} // namespace loupe
