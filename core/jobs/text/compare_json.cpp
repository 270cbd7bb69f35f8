#include "core/jobs/text/compare_job.h"

namespace loupe {
namespace {

void addBleuCounts(JsonLine& entry, std::span<const OverlapSum> sums) {
    for (const OverlapSum& order : sums) {
        entry["counts"].push_back(order.matched);
        entry["totals"].push_back(order.candidate);
    }
    entry["bp"] = brevityPenalty(sums.front());
    entry["sys_len"] = sums.front().candidate;
    entry["ref_len"] = sums.front().reference;
}

JsonLine measureJson(const Comparison& comparison, const Bootstrap* bootstrap, std::size_t system,
                     std::size_t index) {
    const Measure& measure = comparison.measures[index];
    const CorpusScore& score = comparison.systems[system].scores[index];
    const std::span sums = comparison.sumsOf(system, measure);
    JsonLine entry = measure.formula != nullptr
                         ? JsonLine{{"score", score.value}}
                         : JsonLine{{"p", score.precision}, {"r", score.recall}, {"f", score.value}};
    if (measure.metric == "bleu") {
        addBleuCounts(entry, sums);
    } else if (measure.metric == "rouge-s") {
        entry.update({{"matched", sums[0].matched},
                      {"candidate_total", sums[0].candidate},
                      {"reference_total", sums[0].reference}});
    } else if (measure.metric == "exact-match") {
        entry["matched"] = sums[0].matched;
    } else if (measure.metric == "wer") {
        entry.update({{"edits", sums[0].matched}, {"reference_total", sums[0].reference}});
    }
    entry["signature"] = measure.signature;
    if (bootstrap != nullptr) {
        const Resampled& resampled = bootstrap->bySystem[system][index];
        entry.update({{"mean", resampled.mean},
                      {"ci", resampled.halfWidth},
                      {"p_value", resampled.pValue ? JsonLine(*resampled.pValue) : JsonLine()},
                      {"identical", resampled.identical}});
    }
    return entry;
}

/// Where a measure stands in an object, which has one entry for each metric.
JsonLine& entryFor(const Measure& measure, JsonLine& object) {
    std::string key = measure.metric;
    std::ranges::replace(key, '-', '_');
    return measure.id == measure.metric ? object[key] : object[key][measure.id];
}

JsonLine groupsJson(const Comparison& comparison, const std::vector<Grouping>& groupings,
                    std::size_t system) {
    JsonLine groups = JsonLine::array();
    for (const Grouping& grouping : groupings) {
        for (const GroupScores& group : grouping.groups) {
            JsonLine object{{"field", grouping.field}, {"value", group.value}, {"segments", group.segments}};
            for (std::size_t index = 0; const Measure& measure : comparison.measures) {
                entryFor(measure, object)[measure.formula != nullptr ? "score" : "f"] =
                    group.scores[system][index++];
            }
            groups.push_back(std::move(object));
        }
    }
    return groups;
}

} // namespace

JsonLine jsonOf(const CompareResult& result, std::size_t system) {
    const Comparison& comparison = *result.comparison;
    const NamedText& text = comparison.corpus->systems[system];
    JsonLine object{{"candidate", text.file}, {"name", text.name}, {"segments", comparison.size()}};
    for (const OverlapSum& sums :
         std::span(comparison.systems[system].sums).first(comparison.options.orders)) {
        object["ngram_precision"].push_back({sums.candidate, sums.matched});
        object["ngram_recall"].push_back({sums.reference, sums.matched});
        object["ngram_f"].push_back(sums.f());
    }
    for (std::size_t index = 0; index < comparison.measures.size(); ++index) {
        entryFor(comparison.measures[index], object) =
            measureJson(comparison, result.bootstrap.get(), system, index);
    }
    if (!result.groupings.empty()) {
        object["groups"] = groupsJson(comparison, result.groupings, system);
    }
    object["cleaned"] = JsonLine::array();
    for (const auto& [kind, segments] : text.cleaned) {
        object["cleaned"].push_back({{"kind", kind}, {"segments", segments}});
    }
    object["notes"] = comparison.corpus->notes;
    object["warnings"] = result.warnings;
    return object;
}

} // namespace loupe
