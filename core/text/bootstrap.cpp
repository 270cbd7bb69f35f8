#include "core/text/bootstrap.h"

#include "core/base/parallel.h"
#include "core/text/numpy_random.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace loupe {
namespace {

using ResampledScores = std::vector<double>;

double meanOf(const ResampledScores& scores) {
    return std::accumulate(scores.begin(), scores.end(), 0.0) / static_cast<double>(scores.size());
}

std::string formatPValue(double p) {
    return p < 0.0005 ? "p < 0.001" : fmt::format("p = {:.3f}", p);
}

/// Positive where the system is the better.
double gainOverFirst(const Comparison& comparison, std::size_t system, std::size_t measure) {
    const double gap =
        comparison.systems[system].scores[measure].value - comparison.systems[0].scores[measure].value;
    return comparison.measures[measure].lowerIsBetter ? -gap : gap;
}

std::string measuresOpposing(const Comparison& comparison, const Bootstrap& bootstrap, std::size_t system,
                             std::size_t measure) {
    std::vector<std::string> titles;
    for (std::size_t other = 0; other < comparison.measures.size(); ++other) {
        if (gainOverFirst(comparison, system, other) * gainOverFirst(comparison, system, measure) < 0 &&
            bootstrap.bySystem[system][other].pValue.value_or(1) < kSignificanceLevel) {
            titles.push_back(comparison.measures[other].title);
        }
    }
    return fmt::format("{}", fmt::join(titles, ", "));
}

Resampled intervalOf(ResampledScores scores) {
    std::ranges::sort(scores);
    const std::size_t tail = scores.size() / 40;
    return {meanOf(scores), (scores[scores.size() - 1 - tail] - scores[tail]) / 2};
}

void testAgainst(const ResampledScores& baseline, const ResampledScores& scores, double realGap,
                 Resampled& result) {
    ResampledScores gaps(scores.size());
    std::ranges::transform(scores, baseline, gaps.begin(),
                           [](double a, double b) { return std::abs(a - b); });
    const double mean = meanOf(gaps);
    const auto wider = std::ranges::count_if(gaps, [&](double gap) { return gap - mean > realGap; });
    result.identical = mean == 0 && realGap == 0;
    result.pValue =
        result.identical ? 1 : static_cast<double>(wider + 1) / static_cast<double>(gaps.size() + 1);
}

/// One stream of numbers runs through all resamples, so each thread needs to know where its own begin.
std::vector<NumpyRandom> startsOfResamples(const BootstrapOptions& options, std::uint32_t segments,
                                           const Progress& progress) {
    std::vector<NumpyRandom> starts;
    for (NumpyRandom random(options.seed); starts.size() < options.resamples;) {
        progress.report("Drawing resamples", starts.size(), options.resamples);
        starts.push_back(random);
        for (std::uint32_t draw = 0; draw < segments; ++draw) {
            random.below(segments);
        }
    }
    return starts;
}

std::vector<std::uint32_t> timesDrawn(NumpyRandom random, std::uint32_t segments) {
    std::vector<std::uint32_t> times(segments);
    for (std::uint32_t draw = 0; draw < segments; ++draw) {
        ++times[random.below(segments)];
    }
    return times;
}

/// By system, then by measure.
std::vector<std::vector<ResampledScores>>
scoreResamples(const Comparison& comparison, const BootstrapOptions& options, const Progress& progress) {
    const auto segments = static_cast<std::uint32_t>(comparison.size());
    std::vector scores(comparison.systems.size(),
                       std::vector(comparison.measures.size(), ResampledScores(options.resamples)));
    const auto scoreOne = [&](std::size_t sample, const std::vector<std::uint32_t>& times) {
        for (std::size_t system = 0; system < scores.size(); ++system) {
            ScoreAccumulator drawn(comparison);
            for (std::size_t segment = 0; segment < segments; ++segment) {
                if (times[segment] > 0) {
                    drawn.add(comparison.countsOf(system, segment), times[segment]);
                }
            }
            for (std::size_t measure = 0; measure < comparison.measures.size(); ++measure) {
                scores[system][measure][sample] = drawn.score(measure);
            }
        }
    };
    forEachResample(segments, options, comparison.options.threads, progress, scoreOne);
    return scores;
}

} // namespace

void forEachResample(std::uint32_t segments, const BootstrapOptions& options, std::size_t threads,
                     const Progress& progress,
                     const std::function<void(std::size_t, const std::vector<std::uint32_t>&)>& score) {
    const std::vector<NumpyRandom> starts = startsOfResamples(options, segments, progress);
    forEachRun(options.resamples, threads, progress, "Resampling", [&](std::size_t begin, std::size_t end) {
        for (std::size_t sample = begin; sample < end; ++sample) {
            score(sample, timesDrawn(starts[sample], segments));
        }
    });
}

Resampled judgeResamples(const ResampledScores& scores, const ResampledScores* baseline, double realGap) {
    Resampled result = intervalOf(scores);
    if (baseline != nullptr) {
        testAgainst(*baseline, scores, std::abs(realGap), result);
    }
    return result;
}

std::string describeChance(double pValue) {
    return fmt::format(" That {} chance ({}).",
                       pValue < kSignificanceLevel ? "is unlikely to be" : "may well be",
                       formatPValue(pValue));
}

std::string Resampled::summary(const Measure& measure) const {
    const std::string interval = "± " + measure.format(halfWidth);
    return pValue ? fmt::format("{}, {}", interval, identical ? "identical" : formatPValue(*pValue))
                  : interval;
}

Bootstrap resample(const Comparison& comparison, const BootstrapOptions& options, const Progress& progress) {
    const auto scores = scoreResamples(comparison, options, progress);
    Bootstrap bootstrap{options, std::vector<std::vector<Resampled>>(scores.size())};
    for (std::size_t system = 0; system < scores.size(); ++system) {
        for (std::size_t measure = 0; measure < comparison.measures.size(); ++measure) {
            bootstrap.bySystem[system].push_back(judgeResamples(scores[system][measure],
                                                                system > 0 ? &scores[0][measure] : nullptr,
                                                                gainOverFirst(comparison, system, measure)));
        }
    }
    if (comparison.size() < kFewestSegmentsToResample) {
        bootstrap.warnings.push_back(fmt::format(
            "With fewer than {} segments, the intervals and p-values are too small to be trusted.",
            kFewestSegmentsToResample));
    }
    return bootstrap;
}

std::string verdictOn(const Comparison& comparison, const Bootstrap* bootstrap, std::size_t system,
                      std::size_t measure) {
    const Measure& of = comparison.measures[measure];
    const std::string& name = comparison.corpus->systems[system].name;
    const std::string& baseline = comparison.corpus->systems.front().name;
    const Resampled* tested = bootstrap == nullptr ? nullptr : &bootstrap->bySystem[system][measure];
    const double gap = gainOverFirst(comparison, system, measure);
    if (tested != nullptr && tested->identical) {
        return fmt::format("{} and {} are identical on {}.", name, baseline, of.title);
    }
    std::string verdict = gap == 0 ? fmt::format("{} ties with {} on {}.", name, baseline, of.title)
                                   : fmt::format("{} is {} {} {} than {}.", name, of.format(std::abs(gap)),
                                                 of.title, gap > 0 ? "better" : "worse", baseline);
    if (tested != nullptr && tested->pValue) {
        verdict += describeChance(*tested->pValue);
    }
    if (const std::string opposed =
            bootstrap != nullptr ? measuresOpposing(comparison, *bootstrap, system, measure) : "";
        !opposed.empty()) {
        verdict += fmt::format(" The opposite holds for {}.", opposed);
    }
    return verdict;
}

} // namespace loupe
