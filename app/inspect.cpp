#include "app/commands.h"
#include "app/terminal.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/settings.h"
#include "core/checkpoint/survey.h"
#include "core/hub/hub.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

constexpr std::size_t kSettingsInTable = 40;

struct InspectArguments {
    std::string source;
    std::string filter;
    bool stats = false;
    bool check = false;
    bool allSettings = false;
    bool json = false;
};

struct Inspection {
    Checkpoint checkpoint;
    std::vector<Setting> settings;
    std::vector<TensorSurvey> surveys;
    std::vector<Finding> findings;
};

void addStatistics(JsonLine& object, const StoredTensor& tensor, const std::optional<Statistics>& found) {
    const Statistics statistics = found.value_or(Statistics());
    const auto add = [&](const char* key, auto value) { object[key] = found ? JsonLine(value) : JsonLine(); };
    add("sum", statistics.sum);
    add("min", statistics.min);
    add("max", statistics.max);
    add("mean", statistics.mean());
    add("std", statistics.deviation());
    add("abs_max", statistics.absMax);
    add("nan_count", statistics.nanCount);
    add("inf_count", statistics.infCount);
    add("zero_count", statistics.zeroCount);
    if (traits(tensor.dtype).kind == DTypeKind::Complex) {
        add("sum_imag", statistics.imaginarySum);
    }
}

void printInspectionAsJson(const Inspection& inspection, const InspectArguments& arguments) {
    const Checkpoint& checkpoint = inspection.checkpoint;
    const TensorTotals totals = totalsOf(checkpoint.tensors);
    JsonLine object{{"file", checkpoint.path.string()},
                    {"format", checkpoint.format},
                    {"tensor_count", checkpoint.tensors.size()},
                    {"element_count", totals.elements},
                    {"byte_count", totals.bytes},
                    {"warnings", checkpoint.warnings}};
    const auto quantised = std::ranges::find_if(
        checkpoint.tensors, [](const NamedTensor& named) { return !named.tensor->quantisation.empty(); });
    if (quantised != checkpoint.tensors.end()) {
        object["quantisation"] = quantised->tensor->quantisation;
    }
    if (arguments.check) {
        JsonLine& findings = object["findings"] = JsonLine::array();
        for (const Finding& finding : inspection.findings) {
            findings.push_back({{"id", finding.id},
                                {"severity", finding.isError ? "error" : "warning"},
                                {"tensor", finding.tensor},
                                {"message", finding.message},
                                {"index", finding.index ? JsonLine(*finding.index) : JsonLine()},
                                {"file", finding.file}});
        }
    }
    JsonLine& settings = object["settings"] = JsonLine::array();
    for (const auto& [source, name, value, meaning] : inspection.settings) {
        settings.push_back({{"source", source}, {"name", name}, {"value", value}, {"meaning", meaning}});
    }
    JsonLine& tensors = object["tensors"] = JsonLine::array();
    for (const auto& [name, tensor] : checkpoint.tensors) {
        tensors.push_back({{"name", name}, {"dtype", tensor->typeName()}, {"shape", tensor->shape}});
        if (!tensor->quantisation.empty()) {
            tensors.back()["quantisation"] = tensor->quantisation;
            tensors.back()["codes"] = tensor->holdsCodes;
        }
        if (tensor->wholeShape) {
            tensors.back()["whole_shape"] = *tensor->wholeShape;
        }
        if (arguments.stats) {
            addStatistics(tensors.back(), *tensor, inspection.surveys[tensors.size() - 1].statistics);
        }
    }
    printJson(object);
}

void printTensorTable(const Inspection& inspection, bool stats) {
    std::vector<std::vector<std::string>> rows{{"name", "dtype", "shape", "elements", "size"}};
    if (stats) {
        rows[0].insert(rows[0].end(), {"min", "max", "mean", "std", "zeros", "nan", "inf"});
    }
    for (const auto& [name, tensor] : inspection.checkpoint.tensors) {
        auto& cells = rows.emplace_back(
            std::vector{name.empty() ? "(unnamed)" : name, describeType(*tensor), formatShape(tensor->shape),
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

void printInspection(const Inspection& inspection, const InspectArguments& arguments) {
    const Checkpoint& checkpoint = inspection.checkpoint;
    if (arguments.stats || !arguments.check) {
        printTensorTable(inspection, arguments.stats);
    }
    if (arguments.allSettings || (!arguments.check && arguments.filter.empty())) {
        printSettingTable(inspection.settings, arguments.allSettings ? SIZE_MAX : kSettingsInTable);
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
        arguments.check ? ", " + formatCount(std::ssize(inspection.findings), "finding") : ""));
}

ExitStatus inspect(const InspectArguments& arguments) {
    const NameFilter filter(arguments.filter);
    const Progress progress = terminalProgress();
    Inspection inspection{openSource(arguments.source, progress)};
    Checkpoint& checkpoint = inspection.checkpoint;
    std::erase_if(checkpoint.tensors, [&](const NamedTensor& named) { return !filter.matches(named.name); });
    inspection.settings = allSettings(checkpoint, checkpoint.warnings);
    if (arguments.stats || arguments.check) {
        inspection.surveys = surveyCheckpoint(checkpoint, arguments.check, progress);
        if (const auto warning = unreadWarning(checkpoint, inspection.surveys)) {
            checkpoint.warnings.push_back(*warning);
        }
    }
    if (arguments.check) {
        inspection.findings =
            allFindings(checkpoint, inspection.surveys, checkRestOf(checkpoint, progress, arguments.filter));
    } else {
        std::ranges::transform(findUnsafeCalls(checkpoint), std::back_inserter(checkpoint.warnings),
                               &Finding::message);
    }
    printWarnings(checkpoint.warnings);
    if (arguments.json) {
        printInspectionAsJson(inspection, arguments);
    } else {
        printInspection(inspection, arguments);
    }
    return inspection.findings.empty() ? Done : CheckFoundSomething;
}

} // namespace

Command defineInspect(CLI::App& app) {
    const auto arguments = std::make_shared<InspectArguments>();
    app.add_option("FILE", arguments->source, kCheckpointHelp)->required();
    app.add_flag("--stats", arguments->stats, "Read the values, and add their statistics");
    app.add_flag("--check", arguments->check,
                 "Look for NaN, dead channels, unsafe pickles and more; exit with 1 if any");
    app.add_option("--filter", arguments->filter, "Only the tensors whose names match")->type_name("REGEX");
    app.add_flag("--settings", arguments->allSettings,
                 "List every value that is not a tensor, not just the first few");
    app.add_flag("--json", arguments->json, "Print one JSON object");
    return [arguments] { return inspect(*arguments); };
}

} // namespace loupe
