#include "app/commands.h"
#include "app/terminal.h"
#include "app/written_report.h"
#include "core/checkpoint/writers/writers.h"
#include "core/hub/hub.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

struct ConvertArguments {
    std::string source;
    std::string output;
    ConvertOptions options;
    bool json = false;
};

ExitStatus convert(const ConvertArguments& arguments) {
    writerFor(arguments.output); // before a download
    const Progress progress = terminalProgress();
    const Checkpoint checkpoint = openSource(arguments.source, progress);
    reportWritten(convertCheckpoint(checkpoint, arguments.output, arguments.options, progress),
                  {&checkpoint, 1}, arguments.output, arguments.json);
    return Done;
}

} // namespace

Command defineConvert(CLI::App& app) {
    const auto arguments = std::make_shared<ConvertArguments>();
    ConvertOptions& options = arguments->options;
    app.add_option("FILE", arguments->source, kCheckpointHelp)->required();
    app.add_option("-o,--output", arguments->output, "A .pt file keeps the nesting")
        ->type_name("OUT.safetensors|.pt")
        ->required();
    app.add_flag("--weights-only", options.weightsOnly, "Only the model's state dict, under its own keys");
    app.add_option("--select", options.select, "Only the tensors whose names match")->type_name("REGEX");
    app.add_option("--strip-prefix", options.stripPrefix, "Take this off the keys, such as module.")
        ->type_name("P");
    app.add_option_function<std::string>(
           "--dtype", [&options](const std::string& name) { options.dtype = parseFloatType(name); },
           "Cast the floating-point tensors, as to bfloat16")
        ->type_name("T");
    app.add_flag("--json", arguments->json, "Print one JSON object");
    return [arguments] { return convert(*arguments); };
}

} // namespace loupe
