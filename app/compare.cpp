#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/jobs/text/compare_job.h"

namespace loupe {
namespace {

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

} // namespace

ExitStatus compareInTerminal(const CompareRequest& request, bool asJson) {
    const CompareResult result = run(request, {}, terminalProgress());
    printWarnings(result.warnings);
    if (!asJson) {
        printComparison(*result.comparison, result.bootstrap.get(), result.groupings);
        return Done;
    }
    for (std::size_t system = 0; system < result.comparison->systems.size(); ++system) {
        printJson(jsonOf(result, system));
    }
    return Done;
}

} // namespace loupe
