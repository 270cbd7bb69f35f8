#include "app/choice_options.h"
#include "app/commands.h"
#include "app/terminal.h"
#include "app/written_report.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/checkpoint/state_dict.h"
#include "core/hub/hub.h"
#include "core/image/qt/tensor_picture.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

struct ExtractArguments {
    std::string source;
    std::string name;
    std::string output;
    std::string slice;
    ExtractOptions options;
    bool json = false;
};

/// "3,:,:" has a colon for each of the picture's two axes.
Layout parseSlice(const std::string& text, const Shape& shape) {
    Layout layout;
    std::vector<std::size_t> drawn;
    const auto parts = split(text, ",");
    bool fits = parts.size() == shape.size();
    for (std::size_t axis = 0; fits && axis < parts.size(); ++axis) {
        const bool isDrawn = trimmed(parts[axis]) == ":";
        layout.fixed.push_back(isDrawn ? 0 : parseInteger(trimmed(parts[axis])).value_or(-1));
        fits = layout.fixed.back() >= 0 && layout.fixed.back() < shape[axis];
        if (isDrawn) {
            drawn.push_back(axis);
        }
    }
    if (!fits || drawn.size() != 2) {
        throw Error(
            fmt::format("{} is not a plane of a tensor of shape {}", inQuotes(text), formatShape(shape)),
            "Give a colon for two axes and an index for each other, as in 3,:,:.", "--slice");
    }
    layout.rowAxis = drawn[0];
    layout.columnAxis = drawn[1];
    return layout;
}

ExitStatus extract(ExtractArguments arguments) {
    const std::string format = lowerCase(Path(arguments.output).extension().string()).erase(0, 1);
    if (!arguments.slice.empty() && format != "png") {
        throw Error("it chooses the plane of a picture", "Write a .png file, or leave it out.", "--slice");
    }
    const Progress progress = terminalProgress();
    const Checkpoint checkpoint = openSource(arguments.source, progress);
    refuseToOverwrite(checkpoint.files, {arguments.output});
    const auto warnings = blaming(checkpoint.path, [&] {
        const bool isOnly = arguments.name.empty() && checkpoint.tensors.size() == 1;
        const NamedTensor& named =
            isOnly ? checkpoint.tensors.front() : findTensor(checkpoint.tensors, arguments.name);
        if (!arguments.slice.empty()) {
            arguments.options.layout = parseSlice(arguments.slice, named.tensor->shape);
        }
        std::vector<std::string> notes =
            extractTensor(named.tensor, arguments.output, arguments.options, progress);
        if (named.tensor->holdsCodes) {
            notes.push_back(fmt::format("These are quantised codes ({}), and not the weight's values.",
                                        named.tensor->quantisation));
        }
        return notes;
    });
    reportWritten({format, 1, stampOf(arguments.output).size, warnings}, {&checkpoint, 1}, arguments.output,
                  arguments.json);
    return Done;
}

} // namespace

Command defineExtract(CLI::App& app) {
    const auto arguments = std::make_shared<ExtractArguments>();
    app.add_option("FILE", arguments->source, kCheckpointHelp)->required();
    app.add_option("NAME", arguments->name,
                   "The tensor's name, or the end of it; not needed if there is only one");
    app.add_option("-o,--output", arguments->output, "Its values, or its heat map")
        ->type_name("OUT.npy|.csv|.png")
        ->required();
    app.add_option("--slice", arguments->slice, "The heat map's plane, as in 3,:,:")->type_name("I,:,:");
    addChoice(
        app, "--scale", kValueScaleNames,
        [arguments](std::size_t index) { arguments->options.scale = static_cast<ValueScale>(index); },
        "The heat map's colour scale");
    app.add_flag("--json", arguments->json, "Print one JSON object");
    return [arguments] { return extract(*arguments); };
}

} // namespace loupe
