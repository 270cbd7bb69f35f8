#include "core/jobs/checkpoint/diff.h"

#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/base/text.h"

namespace loupe {
namespace {

void printTokenRows(const std::string& title, const std::vector<TokenRow>& rows) {
    std::vector<std::string> tokens;
    for (const TokenRow& row : rows) {
        tokens.push_back(row.token.empty() ? fmt::format("row {}", row.row) : inQuotes(row.token));
    }
    if (!tokens.empty()) {
        printLine(fmt::format("{}: {}", printable(title), fmt::join(tokens, " ")));
        printLine();
    }
}

void printDiff(const DiffResult& result) {
    const Diff& diff = *result.diff;
    TableRows changed{{"changed", "relative L2", "max abs", "cosine"}};
    TableRows others{{"not matched", ""}};
    constexpr int kListedOfAKind = 10; // an optimizer that only one file has would bury the rest
    std::map<Change::Kind, int> listed;
    TableRows settings{{"setting", "A", "B"}};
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
    for (const auto& [name, changes] : result.tokenChanges) {
        printTokenRows("Moved most in " + name, changes.movedMost);
        printTokenRows("Only on one side of " + name, changes.unshared);
    }
    printLine(printable(summaryOf(diff)));
    if (result.verdict) {
        printLine(printable(result.verdict->explanation));
    }
}

} // namespace

ExitStatus diffInTerminal(const DiffRequest& request, bool asJson) {
    const DiffResult result = run(request, {}, terminalProgress());
    printWarnings(result.warnings);
    if (asJson) {
        printJson(jsonOf(result));
    } else {
        printDiff(result);
    }
    return result.diff->isEqual() ? Done : CheckFoundSomething;
}

} // namespace loupe
