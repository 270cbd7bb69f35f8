#include "app/commands.h"
#include "app/terminal.h"
#include "app/written_report.h"
#include "core/base/text.h"
#include "core/checkpoint/writers/writers.h"
#include "core/hub/hub.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

struct AverageArguments {
    std::vector<std::string> sources;
    std::string output;
    std::string weights;
    bool json = false;
};

ExitStatus average(const AverageArguments& arguments) {
    writerFor(arguments.output); // before a download
    std::vector<double> weights;
    for (const std::string_view part : split(arguments.weights, ",; ")) {
        if (const auto weight = parseReal(part)) {
            weights.push_back(*weight);
        } else if (!part.empty()) {
            throw Error(inQuotes(part) + " is not a number", "Write them as 0.25,0.75.", "--weights");
        }
    }
    const Progress progress = terminalProgress();
    std::vector<Checkpoint> checkpoints;
    for (const std::string& source : arguments.sources) {
        checkpoints.push_back(openSource(source, progress));
    }
    reportWritten(averageCheckpoints(checkpoints, weights, arguments.output, progress), checkpoints,
                  arguments.output, arguments.json);
    return Done;
}

} // namespace

Command defineAverage(CLI::App& app) {
    const auto arguments = std::make_shared<AverageArguments>();
    app.add_option("FILE", arguments->sources, "Checkpoints of one architecture")->required();
    app.add_option("-o,--output", arguments->output, "The model's state dict")
        ->type_name("OUT.safetensors|.pt")
        ->required();
    app.add_option("--weights", arguments->weights, "One for each file; they are divided by their sum")
        ->type_name("W,W,...");
    app.add_flag("--json", arguments->json, "Print one JSON object");
    return [arguments] { return average(*arguments); };
}

} // namespace loupe
