#include "core/tagging/tagger_comparison.h"

#include "core/base/file.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {
namespace {

/// Each system numbers its types for itself.
bool haveSameSpans(const ScoredTagger& first, const ScoredTagger& second,
                   std::vector<TagId> TaggedText::* side, std::int64_t sentence) {
    const auto spansIn = [&](const ScoredTagger& system) {
        const TaggedText& tagged = *system.tagged;
        return tagged.scoredSpans(tagged.of(tagged.*side, sentence), sentence, system.scores.mode);
    };
    return std::ranges::equal(spansIn(first), spansIn(second), [&](TagSpan own, TagSpan other) {
        return own.begin == other.begin && own.end == other.end &&
               first.tagged->typeName(own.type) == second.tagged->typeName(other.type);
    });
}

double microF(const ScoredTagger& system) {
    return system.scores.total.measures().f;
}

std::string verdictOnTagger(const ScoredTagger& system, const ScoredTagger& baseline,
                            const Resampled& tested) {
    const double gap = 100 * (microF(system) - microF(baseline));
    if (tested.identical) {
        return fmt::format("{} and {} are identical on F1.", system.name, baseline.name);
    }
    return (gap == 0 ? fmt::format("{} ties with {} on F1.", system.name, baseline.name)
                     : fmt::format("{} is {:.2f} F1 {} than {}.", system.name, std::abs(gap),
                                   gap > 0 ? "better" : "worse", baseline.name)) +
           describeChance(tested.pValue.value_or(1));
}

} // namespace

std::vector<std::string> taggerNames(const std::vector<std::string>& files) {
    std::vector<NamedText> texts;
    std::ranges::transform(files, std::back_inserter(texts),
                           [](const std::string& file) { return NamedText{.file = file}; });
    giveShortNames(texts);
    std::vector<std::string> names;
    std::ranges::transform(texts, std::back_inserter(names), &NamedText::name);
    return names;
}

std::string whyNotComparable(std::span<const ScoredTagger> systems) {
    const ScoredTagger& first = systems.front();
    for (const ScoredTagger& other : systems.subspan(1)) {
        const std::string opening = fmt::format("{} and {} are not compared", first.name, other.name);
        if (first.tagged->size() != other.tagged->size()) {
            return fmt::format("{}: they have {} and {}.", opening, formatCount(first.tagged->size()),
                               formatCount(other.tagged->size(), "sentence"));
        }
        for (std::int64_t sentence = 0; sentence < first.tagged->size(); ++sentence) {
            if (first.tagged->lengthOf(sentence) != other.tagged->lengthOf(sentence) ||
                !haveSameSpans(first, other, &TaggedText::gold, sentence)) {
                return fmt::format("{}: the tokens or the gold spans of sentence {} differ.", opening,
                                   sentence + 1);
            }
        }
    }
    return {};
}

Integers differingSentences(const ScoredTagger& first, const ScoredTagger& second) {
    Integers sentences;
    for (std::int64_t sentence = 0; sentence < first.tagged->size(); ++sentence) {
        if (!haveSameSpans(first, second, &TaggedText::predicted, sentence)) {
            sentences.push_back(sentence);
        }
    }
    return sentences;
}

TaggerComparison compareTaggers(std::span<const ScoredTagger> systems, const BootstrapOptions& options,
                                const Progress& progress) {
    const auto sentences = static_cast<std::uint32_t>(systems.front().tagged->size());
    std::vector scores(systems.size(), std::vector<double>(options.resamples));
    forEachResample(sentences, options, 0, progress,
                    [&](std::size_t sample, const std::vector<std::uint32_t>& times) {
                        for (std::size_t system = 0; system < systems.size(); ++system) {
                            SpanCounts drawn;
                            for (std::uint32_t sentence = 0; sentence < sentences; ++sentence) {
                                const SpanCounts& own = systems[system].scores.bySentence[sentence];
                                drawn = {drawn.gold + (times[sentence] * own.gold),
                                         drawn.predicted + (times[sentence] * own.predicted),
                                         drawn.correct + (times[sentence] * own.correct)};
                            }
                            scores[system][sample] = drawn.measures().f;
                        }
                    });
    TaggerComparison comparison{{judgeResamples(scores[0], nullptr, 0)}, {{}}, {""}};
    for (std::size_t system = 1; system < systems.size(); ++system) {
        comparison.resampled.push_back(
            judgeResamples(scores[system], scores.data(), microF(systems[system]) - microF(systems[0])));
        comparison.differing.push_back(differingSentences(systems[0], systems[system]));
        comparison.verdicts.push_back(
            verdictOnTagger(systems[system], systems[0], comparison.resampled.back()));
    }
    if (sentences < kFewestSegmentsToResample) {
        comparison.warnings.push_back(fmt::format(
            "With fewer than {} sentences, the intervals and p-values are too small to be trusted.",
            kFewestSegmentsToResample));
    }
    return comparison;
}

} // namespace loupe
