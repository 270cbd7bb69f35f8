#include "app/compare_report.h"

#include "app/terminal.h"
#include "core/base/text.h"

#include <fmt/format.h>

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

void printGroups(const Comparison& comparison, const Grouping& grouping, std::size_t system) {
    std::vector<std::vector<std::string>> rows{{printable(grouping.field), "Segments"}};
    std::ranges::transform(comparison.measures, std::back_inserter(rows[0]), &Measure::title);
    for (const GroupScores& group : grouping.groups) {
        rows.push_back({inQuotes(group.value), formatCount(static_cast<std::int64_t>(group.segments))});
        for (std::size_t index = 0; const Measure& measure : comparison.measures) {
            rows.back().push_back(measure.format(group.scores[system][index++]));
        }
    }
    printLine();
    printLine(printable(
        fmt::format("Scores of {} by {}", comparison.corpus->systems[system].name, grouping.field)));
    printTable(rows, 'l' + std::string(comparison.measures.size() + 1, 'r'), "  ");
}

std::string percent(double share) {
    return fmt::format("{:.2f}%", 100 * share);
}

std::string countOf(std::uint64_t count) {
    return formatCount(static_cast<std::int64_t>(count));
}

void printNgramTable(const Comparison& comparison, std::size_t system) {
    std::vector<std::vector<std::string>> rows{
        {"n", "Matched", "Candidate", "Reference", "Precision", "Recall", "F"}};
    for (const OverlapSum& sums :
         std::span(comparison.systems[system].sums).first(comparison.options.orders)) {
        rows.push_back({std::to_string(rows.size()), countOf(sums.matched), countOf(sums.candidate),
                        countOf(sums.reference), percent(sums.precision()), percent(sums.recall()),
                        percent(sums.f())});
    }
    printLine();
    printLine(printable(fmt::format("N-grams of {} against {}", comparison.corpus->systems[system].name,
                                    comparison.corpus->references.front().name)));
    printTable(rows, "rrrrrrr", "  ");
}

} // namespace

void printComparisonJson(const Comparison& comparison, const Bootstrap* bootstrap,
                         const std::vector<Grouping>& groupings, const std::vector<std::string>& warnings) {
    for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
        const NamedText& text = comparison.corpus->systems[system];
        JsonLine object{{"candidate", text.file}, {"name", text.name}, {"segments", comparison.size()}};
        for (const OverlapSum& sums :
             std::span(comparison.systems[system].sums).first(comparison.options.orders)) {
            object["ngram_precision"].push_back({sums.candidate, sums.matched});
            object["ngram_recall"].push_back({sums.reference, sums.matched});
            object["ngram_f"].push_back(sums.f());
        }
        for (std::size_t index = 0; index < comparison.measures.size(); ++index) {
            entryFor(comparison.measures[index], object) = measureJson(comparison, bootstrap, system, index);
        }
        if (!groupings.empty()) {
            object["groups"] = groupsJson(comparison, groupings, system);
        }
        object["cleaned"] = JsonLine::array();
        for (const auto& [kind, segments] : text.cleaned) {
            object["cleaned"].push_back({{"kind", kind}, {"segments", segments}});
        }
        object["notes"] = comparison.corpus->notes;
        object["warnings"] = warnings;
        printJson(object);
    }
}

void printComparison(const Comparison& comparison, const Bootstrap* bootstrap,
                     const std::vector<Grouping>& groupings) {
    std::vector<std::vector<std::string>> rows{
        {formatCount(static_cast<std::int64_t>(comparison.size()), "segment")}};
    std::string alignment = "l";
    for (const NamedText& system : comparison.corpus->systems) {
        rows[0].push_back(system.name);
        if (bootstrap != nullptr) {
            rows[0].emplace_back("");
        }
        alignment += bootstrap != nullptr ? "rl" : "r";
    }
    rows[0].emplace_back("Signature");
    for (std::size_t index = 0; index < comparison.measures.size(); ++index) {
        const Measure& measure = comparison.measures[index];
        std::vector<std::string>& row = rows.emplace_back(1, measure.title);
        for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
            row.push_back(measure.format(comparison.systems[system].scores[index].value));
            if (bootstrap != nullptr) {
                row.push_back(bootstrap->bySystem[system][index].summary(measure));
            }
        }
        row.push_back(measure.signature);
    }
    printTable(rows, alignment + 'l');
    for (const std::string& note : comparison.corpus->notes) {
        printLine((&note == comparison.corpus->notes.data() ? "\n" : "") + printable(note));
    }
    for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
        printNgramTable(comparison, system);
        for (const Grouping& grouping : groupings) {
            printGroups(comparison, grouping, system);
        }
    }
    for (std::size_t system = 1; system < comparison.systems.size(); ++system) {
        printLine();
        printLine(printable(verdictOn(comparison, bootstrap, system, 0)) +
                  (bootstrap != nullptr ? "" : " To test that, add --bootstrap 1000."));
    }
}

} // namespace loupe
