#include "core/text/analysis/chart_data.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

constexpr std::size_t kLengthGroups = 6;

std::size_t referenceLength(const Comparison& comparison, std::size_t segment) {
    return comparison.countsOf(0, segment).front().reference;
}

/// So that all but the longest twentieth lie below the last, open group.
std::size_t groupWidthFor(const Comparison& comparison) {
    std::vector<std::size_t> lengths(comparison.size());
    for (std::size_t segment = 0; segment < lengths.size(); ++segment) {
        lengths[segment] = referenceLength(comparison, segment);
    }
    const auto usual = lengths.begin() + std::ssize(lengths) * 19 / 20;
    std::ranges::nth_element(lengths, usual);
    for (std::size_t power = 1;; power *= 10) {
        for (const std::size_t digit : {1, 2, 5}) {
            if (digit * power * kLengthGroups > *usual) {
                return digit * power;
            }
        }
    }
}

} // namespace

PointPlace placeOf(const Overlap& counts) {
    return {static_cast<int>(std::lround(100 * counts.precision())),
            static_cast<int>(std::lround(100 * counts.recall()))};
}

double SentencePoint::relativeSize() const {
    return std::min(3.0, std::pow(static_cast<double>(sentences), 0.2));
}

std::vector<SentencePoint> sentencePoints(const Comparison& comparison, std::size_t system,
                                          std::size_t order) {
    constexpr std::size_t kSide = 101;
    std::vector<SentencePoint> points(kSide * kSide);
    for (std::size_t segment = comparison.size(); segment-- > 0;) {
        const PointPlace place = placeOf(comparison.countsOf(system, segment)[order - 1]);
        SentencePoint& point = points[place.precision * kSide + place.recall];
        point = {place, point.sentences + 1, segment};
    }
    std::erase_if(points, [](const SentencePoint& point) { return point.sentences == 0; });
    return points;
}

std::string LengthRange::label() const {
    if (limit == SIZE_MAX) {
        return fmt::format("{}+", least);
    }
    return limit == least + 1 ? std::to_string(least) : fmt::format("{}–{}", least, limit - 1);
}

std::vector<LengthGroup> scoresByLength(const Comparison& comparison, std::size_t measure) {
    const std::size_t width = groupWidthFor(comparison);
    std::vector<LengthGroup> groups;
    for (std::size_t group = 0; group < kLengthGroups; ++group) {
        groups.push_back({{group * width, group + 1 == kLengthGroups ? SIZE_MAX : (group + 1) * width}});
    }
    for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
        std::vector sums(kLengthGroups, ScoreAccumulator(comparison));
        for (std::size_t segment = 0; segment < comparison.size(); ++segment) {
            sums[std::min(referenceLength(comparison, segment) / width, kLengthGroups - 1)].add(
                comparison.countsOf(system, segment));
        }
        for (std::size_t group = 0; group < kLengthGroups; ++group) {
            groups[group].sentences = sums[group].segments();
            groups[group].scores.push_back(groups[group].sentences == 0 ? 0 : sums[group].score(measure));
        }
    }
    std::erase_if(groups, [](const LengthGroup& group) { return group.sentences == 0; });
    return groups;
}

} // namespace loupe
