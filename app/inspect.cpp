#include "core/jobs/checkpoint/inspect.h"

#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/base/text.h"

#include <cmath>

namespace loupe {
namespace {

std::string titleOf(const std::string& name, const Listing& listing) {
    const auto parameter = listing.parameters.find(name);
    if (parameter != listing.parameters.end() && !contains(name, parameter->second)) {
        return fmt::format("{} ({})", name, parameter->second);
    }
    return name.empty() ? "(unnamed)" : name;
}

constexpr std::size_t kSettingsInTable = 40;

void printTensorTable(const Inspection& inspection, bool stats) {
    std::vector<std::vector<std::string>> rows{{"name", "dtype", "shape", "elements", "size"}};
    if (stats) {
        rows[0].insert(rows[0].end(), {"min", "max", "mean", "std", "zeros", "nan", "inf"});
    }
    for (const auto& [name, tensor] : inspection.listing->checkpoint.tensors) {
        auto& cells = rows.emplace_back(
            std::vector{titleOf(name, *inspection.listing), describeType(*tensor), formatShape(tensor->shape),
                        formatCount(tensor->elementCount()), formatBytes(tensor->byteCount())});
        if (const auto found = stats ? inspection.surveys[rows.size() - 2].statistics : std::nullopt) {
            for (const double number : {found->min, found->max, found->mean(), found->deviation()}) {
                cells.push_back(std::isfinite(number) ? formatNumber(number) : "-");
            }
            cells.insert(cells.end(), {formatCount(found->zeroCount), formatCount(found->nanCount),
                                       formatCount(found->infCount)});
        }
    }
    if (rows.size() > 1) {
        printTable(rows, "lllrrrrrrrrr");
        printLine();
    }
}

void printSettingTable(const std::vector<Setting>& settings, std::size_t most) {
    std::vector<std::vector<std::string>> rows{{"setting", "value"}};
    for (const auto& [source, name, value, meaning] :
         std::span(settings).first(std::min(most, settings.size()))) {
        rows.push_back({source.empty() ? name : fmt::format("{}: {}", source, name), value, meaning});
        if (!meaning.empty()) {
            rows[0] = {"setting", "value", "meaning"};
        }
    }
    if (rows.size() > 1) {
        printTable(rows, "lll");
        printLine(settings.size() > most
                      ? fmt::format("… and {} more, which --settings lists\n", settings.size() - most)
                      : "");
    }
}

void printInspection(const Inspection& inspection) {
    const InspectRequest& request = inspection.request;
    const Checkpoint& checkpoint = inspection.listing->checkpoint;
    if (request.stats || !request.check) {
        printTensorTable(inspection, request.stats);
    }
    if (request.allSettings || (!request.check && request.filter.empty())) {
        printSettingTable(inspection.listing->settings, request.allSettings ? SIZE_MAX : kSettingsInTable);
    }
    for (const Finding& finding : inspection.findings) {
        printLine(printable(
            fmt::format("{} [{}] {}", finding.isError ? "error" : "warning", finding.id, finding.subject())));
        printLine("  " + printable(finding.message) + (&finding == &inspection.findings.back() ? "\n" : ""));
    }
    const TensorTotals totals = totalsOf(checkpoint.tensors);
    printLine(fmt::format(
        "{}: {}, {}, {}{}", checkpoint.format, formatCount(std::ssize(checkpoint.tensors), "tensor"),
        formatCount(totals.elements, "element"), formatBytes(totals.bytes),
        request.check ? ", " + formatCount(std::ssize(inspection.findings), "finding") : ""));
}

} // namespace

ExitStatus inspectInTerminal(const InspectRequest& request, bool asJson) {
    const Inspection inspection = run(request, {}, terminalProgress());
    printWarnings(inspection.warnings);
    if (asJson) {
        printJson(jsonOf(inspection));
    } else {
        printInspection(inspection);
    }
    return inspection.findings.empty() ? Done : CheckFoundSomething;
}

} // namespace loupe
