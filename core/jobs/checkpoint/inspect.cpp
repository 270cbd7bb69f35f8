#include "core/jobs/checkpoint/inspect.h"

#include "core/base/name_filter.h"
#include "core/checkpoint/optimizer/slot_names.h"
#include "core/hub/hub.h"

namespace loupe {
namespace {

void bindInspectOptions(InspectRequest& request, OptionTable& table) {
    table.text("FILE", request.source, "", kCheckpointHelp).required();
    table.flag("--stats", request.stats, "Read the values, and add their statistics");
    table.flag("--check", request.check,
               "Look for NaN, dead channels, unsafe pickles and more; exit with 1 if any");
    table.text("--filter", request.filter, "REGEX", "Only the tensors whose names match");
    table.flag("--settings", request.allSettings,
               "List every value that is not a tensor, not just the first few");
}

std::shared_ptr<const Listing> listingFor(const InspectRequest& request, const Progress& progress) {
    const NameFilter filter(request.filter);
    Checkpoint checkpoint = openSource(request.source, progress);
    auto parameters = parametersOfOptimizerTensors(checkpoint, progress);
    std::erase_if(checkpoint.tensors, [&](const NamedTensor& named) { return !filter.matches(named.name); });
    std::vector<Setting> settings = allSettings(checkpoint, checkpoint.warnings);
    return std::make_shared<Listing>(
        Listing{std::move(checkpoint), std::move(settings), std::move(parameters)});
}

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

} // namespace

const Subcommand<InspectRequest> kInspect{
    "inspect", "List a checkpoint's tensors and settings, with statistics and findings", bindInspectOptions};

Inspection run(const InspectRequest& request, const Inspection& earlier, const Progress& progress,
               const std::function<void(std::size_t, const TensorSurvey&)>& surveyed) {
    const bool isListed = earlier.listing && earlier.request.source == request.source &&
                          earlier.request.filter == request.filter;
    Inspection result{request, isListed ? earlier.listing : listingFor(request, progress)};
    const Checkpoint& checkpoint = result.listing->checkpoint;
    result.warnings = checkpoint.warnings;
    if (request.stats || request.check) {
        result.surveys = surveyCheckpoint(checkpoint, request.check, progress, surveyed);
        if (const auto warning = unreadWarning(checkpoint, result.surveys)) {
            result.warnings.push_back(*warning);
        }
    }
    if (request.check) {
        result.findings =
            allFindings(checkpoint, result.surveys, checkRestOf(checkpoint, progress, request.filter));
    } else {
        std::ranges::transform(findUnsafeCalls(checkpoint), std::back_inserter(result.warnings),
                               &Finding::message);
    }
    return result;
}

JsonLine jsonOf(const Inspection& inspection) {
    const Checkpoint& checkpoint = inspection.listing->checkpoint;
    const TensorTotals totals = totalsOf(checkpoint.tensors);
    JsonLine object{{"file", checkpoint.path.string()},
                    {"format", checkpoint.format},
                    {"tensor_count", checkpoint.tensors.size()},
                    {"element_count", totals.elements},
                    {"byte_count", totals.bytes},
                    {"warnings", inspection.warnings}};
    const auto quantised = std::ranges::find_if(
        checkpoint.tensors, [](const NamedTensor& named) { return !named.tensor->quantisation.empty(); });
    if (quantised != checkpoint.tensors.end()) {
        object["quantisation"] = quantised->tensor->quantisation;
    }
    if (inspection.request.check) {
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
    for (const auto& [source, name, value, meaning] : inspection.listing->settings) {
        settings.push_back({{"source", source}, {"name", name}, {"value", value}, {"meaning", meaning}});
    }
    JsonLine& tensors = object["tensors"] = JsonLine::array();
    for (const auto& [name, tensor] : checkpoint.tensors) {
        tensors.push_back({{"name", name}, {"dtype", tensor->typeName()}, {"shape", tensor->shape}});
        if (!tensor->quantisation.empty()) {
            tensors.back()["quantisation"] = tensor->quantisation;
            tensors.back()["codes"] = tensor->holdsCodes;
        }
        if (const auto parameter = inspection.listing->parameters.find(name);
            parameter != inspection.listing->parameters.end()) {
            tensors.back()["parameter"] = parameter->second;
        }
        if (tensor->wholeShape) {
            tensors.back()["whole_shape"] = *tensor->wholeShape;
        }
        if (inspection.request.stats) {
            addStatistics(tensors.back(), *tensor, inspection.surveys[tensors.size() - 1].statistics);
        }
    }
    return object;
}

} // namespace loupe
