#include "core/text/analysis/groups.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <map>
#include <set>

namespace loupe {

Grouping groupScores(const Comparison& comparison, std::string_view field, const Progress& progress) {
    constexpr std::size_t kMostGroups = 10'000;
    const NamedText& values = comparison.corpus->field(field);
    std::map<std::string_view, std::vector<ScoreAccumulator>> sums;
    for (std::size_t segment = 0; segment < comparison.size(); ++segment) {
        progress.throwIfCancelled();
        std::vector<ScoreAccumulator>& group = sums[trimmed((*values.segments)[segment])];
        if (sums.size() > kMostGroups) {
            throw Error(fmt::format("{} has more than the limit of {}", inQuotes(values.name),
                                    formatCount(kMostGroups, "value")),
                        "Group by a field that segments share.");
        }
        while (group.size() < comparison.systems.size()) {
            group.emplace_back(comparison);
        }
        for (std::size_t system = 0; system < group.size(); ++system) {
            group[system].add(comparison.countsOf(system, segment));
        }
    }
    Grouping grouping{values.name};
    for (const auto& [value, systems] : sums) {
        GroupScores group{std::string(value), systems.front().segments()};
        for (const ScoreAccumulator& system : systems) {
            std::vector<double>& scores = group.scores.emplace_back();
            while (scores.size() < comparison.measures.size()) {
                scores.push_back(system.score(scores.size()));
            }
        }
        grouping.groups.push_back(std::move(group));
    }
    std::ranges::stable_sort(grouping.groups, isNaturallyBefore, &GroupScores::value);
    return grouping;
}

std::string likeliestGrouping(const Corpus& corpus) {
    constexpr std::size_t kSampled = 500;
    constexpr std::size_t kFewValues = 40;
    for (const NamedText& field : corpus.fields) {
        std::set<std::string_view> values;
        for (std::size_t segment = 0; segment < corpus.size(); segment += (corpus.size() / kSampled) + 1) {
            values.insert((*field.segments)[segment]);
        }
        if (values.size() > 1 && values.size() <= std::min(kFewValues, corpus.size() / 2)) {
            return field.name;
        }
    }
    return {};
}

} // namespace loupe
