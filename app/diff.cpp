#include "core/checkpoint/diff.h"

#include "app/commands.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/hub/hub.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <map>

namespace loupe {
namespace {

struct DiffArguments {
    std::string a;
    std::string b;
    DiffOptions options;
    bool json = false;
};

void printDiffAsJson(const Diff& diff) {
    JsonLine object{{"equal", diff.isEqual()},
                    {"same_count", diff.count(Change::Kind::Same)},
                    {"prefixes", diff.prefixes
                                     ? JsonLine{{"a", diff.prefixes->first}, {"b", diff.prefixes->second}}
                                     : JsonLine()}};
    constexpr std::array kLists{"changed", "mismatched", "only_in_a", "only_in_b",
                                "not_compared"}; // in the order of Change::Kind
    for (const auto* list : kLists) {
        object[list] = JsonLine::array();
    }
    for (const Change& change : diff.changes) {
        if (change.kind == Change::Kind::Changed) {
            const Distance& distance = change.distance;
            object["changed"].push_back({{"name", change.a.name},
                                         {"name_in_b", change.b.name},
                                         {"max_abs", distance.maxAbs()},
                                         {"relative_l2", distance.relativeL2()},
                                         {"cosine", distance.cosine()},
                                         {"non_finite_changes", distance.nonFiniteChanges},
                                         {"role", nameOf(change.role)}});
        } else if (change.kind != Change::Kind::Same) {
            object[kLists.at(static_cast<std::size_t>(change.kind))].push_back(change.name());
        }
    }
    JsonLine& settings = object["settings"] = JsonLine::array();
    for (const auto& [name, a, b, source] : diff.settings) {
        settings.push_back({{"name", name},
                            {"a", a ? JsonLine(*a) : JsonLine()},
                            {"b", b ? JsonLine(*b) : JsonLine()},
                            {"source", source}});
    }
    object["warnings"] = diff.warnings;
    printJson(object);
}

void printDiff(const Diff& diff) {
    using Rows = std::vector<std::vector<std::string>>;
    Rows changed{{"changed", "relative L2", "max abs", "cosine"}};
    Rows others{{"not matched", ""}};
    constexpr int kListedOfAKind = 10; // an optimizer that only one file has would bury the rest
    std::map<Change::Kind, int> listed;
    Rows settings{{"setting", "A", "B"}};
    for (const Change& change : diff.changes) {
        const Distance& distance = change.distance;
        if (change.kind == Change::Kind::Changed) {
            changed.push_back({change.name(), formatNumber(distance.relativeL2()),
                               formatNumber(distance.maxAbs()), fmt::format("{:.6f}", distance.cosine()),
                               remarkOn(change)});
        } else if (change.kind != Change::Kind::Same && ++listed[change.kind] <= kListedOfAKind + 1) {
            const std::int64_t more = diff.count(change.kind) - kListedOfAKind;
            others.push_back({listed[change.kind] > kListedOfAKind && more > 1
                                  ? fmt::format("… and {} more, which --json lists", more)
                                  : change.name(),
                              remarkOn(change)});
        }
    }
    for (int oneSided = 0; const auto& [name, a, b, source] : diff.settings) {
        if ((!a || !b) && ++oneSided > kListedOfAKind) {
            settings.push_back({fmt::format("… and {} more, which --json lists",
                                            diff.settings.size() + 1 - settings.size())});
            break;
        }
        settings.push_back({source.empty() ? name : fmt::format("{}: {}", source, name),
                            a.value_or("(absent)"), b.value_or("(absent)")});
    }
    for (const auto& [rows, alignment] :
         {std::pair(&changed, "lrrrl"), std::pair(&others, "ll"), std::pair(&settings, "lll")}) {
        if (rows->size() > 1) {
            printTable(*rows, alignment);
            printLine();
        }
    }
    printLine(printable(summaryOf(diff)));
}

ExitStatus diff(const DiffArguments& arguments) {
    if (!std::isfinite(arguments.options.tolerance) || arguments.options.tolerance < 0) {
        throw Error("it must be zero or a positive number", "Without it, only equal values count as equal.",
                    "--tolerance");
    }
    const Progress progress = terminalProgress();
    const Checkpoint a = openSource(arguments.a, progress);
    const Checkpoint b = openSource(arguments.b, progress);
    Diff result = diffCheckpoints(a, b, arguments.options, progress);
    for (const Checkpoint* checkpoint : {&b, &a}) {
        result.warnings.insert(result.warnings.begin(), checkpoint->warnings.begin(),
                               checkpoint->warnings.end());
    }
    printWarnings(result.warnings);
    if (arguments.json) {
        printDiffAsJson(result);
    } else {
        printDiff(result);
    }
    return result.isEqual() ? Done : CheckFoundSomething;
}

} // namespace

Command defineDiff(CLI::App& app) {
    const auto arguments = std::make_shared<DiffArguments>();
    app.add_option("A", arguments->a, kCheckpointHelp)->required();
    app.add_option("B", arguments->b, "Another, in any format and under any key prefix")->required();
    app.add_option("--tolerance", arguments->options.tolerance,
                   "The largest absolute difference that counts as equal")
        ->capture_default_str();
    app.add_flag("--json", arguments->json, "Print one JSON object");
    return [arguments] { return diff(*arguments); };
}

} // namespace loupe
