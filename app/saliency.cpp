#include "app/assumed.h"
#include "app/choice_options.h"
#include "app/saliency_run.h"
#include "core/base/text.h"
#include "core/image/qt/overlay.h"
#include "core/saliency/methods.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

void defineAssumptions(CLI::App& app, Overrides& overrides) {
    const auto* group = "What the weights do not tell";
    const auto shorthand = [&](const std::string& name, const char* type, const char* help) {
        addOverride(app, overrides, name, type, help, group);
    };
    shorthand("resize", "N|HxW|none", "The short side, or both sides, before the crop");
    shorthand("crop", "N|HxW|none", "The centre crop");
    shorthand("mean", "R,G,B", "Subtracted from samples that run from 0 to 1");
    shorthand("std", "R,G,B", "What they are then divided by");
    shorthand("task", "classes|multi-label|regression",
              "A softmax, a sigmoid for each output, or the values as they are");
    shorthand("labels", "FILE", "Class names: one to a line, or JSON");

    const auto assume = [&overrides](const std::vector<std::string>& settings) {
        for (const std::string& setting : settings) {
            const auto equals = setting.find('=');
            if (equals == std::string::npos) {
                throw Error(inQuotes(setting) + " has no value", "Write NAME=VALUE, as in stem-stride=1.",
                            "--assume");
            }
            overrides[lowerCase(trimmed(setting.substr(0, equals)))] = setting.substr(equals + 1);
        }
    };
    app.add_option_function<std::vector<std::string>>("--assume", assume,
                                                      "Override any assumption that the output lists")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false)
        ->group(group);
}

void defineOutputs(CLI::App& app, SaliencyArguments& arguments) {
    const auto* group = "Output";
    std::vector<std::string> colours;
    for (const ColourMap& map : colourMaps()) {
        colours.emplace_back(map.name());
    }
    app.add_option("-o,--output", arguments.output, "The picture with its map")
        ->type_name("OUT.png|FOLDER")
        ->group(group);
    app.add_option("--raw", arguments.raw, "The map as float32")->type_name("OUT.npy|FOLDER")->group(group);
    app.add_option_function<std::string>(
           "--colours,--colors",
           [&arguments](const std::string& name) { arguments.style.colours = &findColourMap(name); },
           "The map's colours")
        ->transform(CLI::IsMember(colours, CLI::ignore_case))
        ->group(group);
    app.add_option("--opacity", arguments.style.opacity, "How much the map hides the picture")
        ->check(CLI::Range(0.0, 1.0))
        ->capture_default_str()
        ->group(group);
    app.add_option("--top", arguments.options.predictions, "How many predictions to list")
        ->check(CLI::Range(1, 1'000'000))
        ->capture_default_str()
        ->group(group);
    app.add_flag("--json", arguments.json, "Print one JSON object for each image")->group(group);
}

} // namespace

Command defineSaliency(CLI::App& app) {
    const auto arguments = std::make_shared<SaliencyArguments>();
    std::string methods;
    for (const Method& method : methodTable()) {
        methods.append(methods.empty() ? "" : ",").append(method.id);
    }
    app.add_option("MODEL", arguments->model, kCheckpointHelp)->required();
    app.add_option("IMAGE", arguments->images, "Pictures, folders of them, or preprocessed inputs as .npy")
        ->required();
    app.add_option("--method", arguments->options.method, "How the map is made")
        ->type_name("TEXT:{" + methods + "}")
        ->capture_default_str();
    app.add_option("--target", arguments->options.target,
                   "The class to explain; by default the top prediction")
        ->type_name("INDEX|NAME");
    app.add_option("--layer", arguments->options.layer,
                   "A CAM's layer; by default the last with rows and columns");
    addDeviceOption(app, arguments->modelOptions.device);
    app.add_flag("--stretch", arguments->stretch,
                 "Map a 16- or 32-bit picture's own range to 8 bits, as 12-bit data needs");
    app.add_option_function<std::string>(
           "--precision",
           [arguments](const std::string& name) {
               arguments->options.precision = name == "float32" ? Precision::Float32 : Precision::BFloat16;
           },
           "bfloat16 is faster on some processors, and moves the map")
        ->transform(CLI::IsMember({"float32", "bfloat16"}, CLI::ignore_case));
    app.add_flag("--faithfulness", arguments->faithfulness, "Test whether to believe the map");
    app.add_flag("--layers", arguments->listsLayers,
                 "List each layer's output and its statistics, instead of a map");
    app.add_option("--shard", arguments->shard, "Take every Nth image, from the Ith on")->type_name("I/N");
    for (const MethodSetting& setting : methodSettings()) {
        app.add_option("--" + std::string(setting.name), arguments->options.*setting.value,
                       std::string(setting.help))
            ->check(CLI::Range(setting.least, setting.most))
            ->group("Methods' settings");
    }
    defineAssumptions(app, arguments->modelOptions.overrides);
    defineOutputs(app, *arguments);
    return [arguments] { return runSaliency(*arguments); };
}

} // namespace loupe
