#include "app/commands.h"
#include "app/terminal.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/checkpoint.h"
#include "core/io/hub.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace loupe {
namespace {

struct InspectArguments {
    std::string source;
    std::string filter;
    bool json = false;
};

void printListingAsJson(const Checkpoint& checkpoint) {
    const TensorTotals totals = totalsOf(checkpoint.tensors);
    JsonLine tensors = JsonLine::array();
    for (const auto& [name, tensor] : checkpoint.tensors) {
        tensors.push_back({{"name", name}, {"dtype", tensor->typeName()}, {"shape", tensor->shape}});
    }
    printJson({{"file", checkpoint.path.string()},
               {"format", checkpoint.format},
               {"tensor_count", checkpoint.tensors.size()},
               {"element_count", totals.elements},
               {"byte_count", totals.bytes},
               {"tensors", std::move(tensors)},
               {"warnings", checkpoint.warnings}});
}

void printListing(const Checkpoint& checkpoint) {
    std::vector<std::vector<std::string>> rows{{"name", "dtype", "shape", "elements", "size"}};
    for (const auto& [name, tensor] : checkpoint.tensors) {
        rows.push_back({name.empty() ? "(unnamed)" : name, std::string(tensor->typeName()),
                        formatShape(tensor->shape), formatCount(tensor->elementCount()),
                        formatBytes(tensor->byteCount())});
    }
    if (!checkpoint.tensors.empty()) {
        printTable(rows, "lllrr");
        printLine();
    }
    const TensorTotals totals = totalsOf(checkpoint.tensors);
    printLine(fmt::format("{}: {}, {}, {}", checkpoint.format,
                          formatCount(std::ssize(checkpoint.tensors), "tensor"),
                          formatCount(totals.elements, "element"), formatBytes(totals.bytes)));
}

ExitStatus inspect(const InspectArguments& arguments) {
    const NameFilter filter(arguments.filter);
    const Progress progress = terminalProgress();
    std::vector<std::string> warnings;
    Checkpoint checkpoint = openCheckpoint(locateModel(arguments.source, progress, warnings), progress);
    checkpoint.warnings.insert(checkpoint.warnings.end(), warnings.begin(), warnings.end());
    std::erase_if(checkpoint.tensors, [&](const NamedTensor& named) { return !filter.matches(named.name); });

    printWarnings(checkpoint.warnings);
    arguments.json ? printListingAsJson(checkpoint) : printListing(checkpoint);
    return Done;
}

} // namespace

Command defineInspect(CLI::App& app) {
    const auto arguments = std::make_shared<InspectArguments>();
    app.add_option("FILE", arguments->source, "A checkpoint, a model's folder, or hf:ORG/NAME")->required();
    app.add_option("--filter", arguments->filter, "Only the tensors whose names match")->type_name("REGEX");
    app.add_flag("--json", arguments->json, "Print one JSON object");
    return [arguments] { return inspect(*arguments); };
}

} // namespace loupe
