#include "app/commands.h"
#include "app/saliency_files.h"
#include "app/saliency_report.h"
#include "app/terminal.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/npy.h"
#include "core/io/hub.h"
#include "core/io/overlay.h"

#include <CLI/CLI.hpp>

namespace loupe {
namespace {

struct SaliencyArguments {
    std::string model;
    std::vector<std::string> images;
    std::string output;
    std::string raw;
    SaliencyOptions options;
    ModelOptions modelOptions;
    OverlayStyle style;
    bool stretch = false;
    bool json = false;
};

void explainImage(const SaliencyModel& model, const SaliencyFiles& files, const SaliencyArguments& arguments,
                  const Progress& progress) {
    const SaliencyInput input = readSaliencyInput(files.image, model.recipe, arguments.stretch);
    const Explanation explanation =
        blaming(files.image, [&] { return explain(model, input.input.values, arguments.options, progress); });
    for (const Path& folder : files.folders) {
        blaming(folder, [&] { std::filesystem::create_directories(folder); });
    }
    if (!files.picture.empty()) {
        writeFile(files.picture,
                  encodePng(renderOverlay(input.input.seen, explanation.heat, arguments.style)));
    }
    if (!files.raw.empty()) {
        writeFile(files.raw, encodeNpy(explanation.raw));
    }
    reportExplanation(model, files, input, explanation, arguments.json);
}

ExitStatus saliency(const SaliencyArguments& arguments) {
    findMethod(arguments.options.method); // before a download
    const std::vector<SaliencyFiles> plan =
        planSaliencyFiles(arguments.images, arguments.output, arguments.raw);
    const Progress progress = terminalProgress();
    std::vector<std::string> warnings;
    SaliencyModel model =
        loadSaliencyModel(locateModel(arguments.model, progress, warnings), arguments.modelOptions, progress);
    model.warnings.insert(model.warnings.end(), warnings.begin(), warnings.end());
    blaming(arguments.model, [&] { checkOptions(model, arguments.options); });

    std::vector<Path> inputs = model.files;
    std::vector<Path> outputs;
    for (const SaliencyFiles& files : plan) {
        inputs.push_back(files.image);
        outputs.insert(outputs.end(), {files.picture, files.raw});
    }
    refuseToOverwrite(inputs, outputs);

    printWarnings(model.warnings);
    ExitStatus status = Done;
    bool explainedAny = false;
    for (const SaliencyFiles& files : plan) {
        try {
            explainImage(model, files, arguments, progress);
            explainedAny = true;
        } catch (const Error& error) {
            printError(error); // one bad picture does not stop the rest
            status = BadInput;
        }
    }
    if (explainedAny && !arguments.json) {
        reportModel(model, arguments.output.empty() && arguments.raw.empty());
    }
    return status;
}

void defineAssumptions(CLI::App& app, Overrides& overrides) {
    const auto* group = "What the weights do not tell";
    const auto shorthand = [&](const std::string& name, const char* type, const char* help) {
        app.add_option_function<std::string>(
               "--" + name, [&overrides, name](const std::string& value) { overrides[name] = value; }, help)
            ->type_name(type)
            ->group(group);
    };
    shorthand("resize", "N|HxW|none", "The short side, or both sides, before the crop");
    shorthand("crop", "N|HxW|none", "The centre crop");
    shorthand("mean", "R,G,B", "Subtracted from samples that run from 0 to 1");
    shorthand("std", "R,G,B", "What they are then divided by");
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
        methods.append(methods.empty() ? "" : ", ").append(method.id);
    }
    app.add_option("MODEL", arguments->model, kCheckpointHelp)->required();
    app.add_option("IMAGE", arguments->images, "Pictures, folders of them, or preprocessed inputs as .npy")
        ->required();
    app.add_option("--method", arguments->options.method, methods)->capture_default_str();
    app.add_option("--target", arguments->options.target,
                   "The class to explain; by default the top prediction")
        ->type_name("INDEX|NAME");
    app.add_option("--layer", arguments->options.layer, "A CAM's layer; by default the last before pooling");
    app.add_option_function<std::string>(
           "--device",
           [arguments](const std::string& name) {
               arguments->modelOptions.device = name == "auto"  ? Device::Auto
                                                : name == "cpu" ? Device::Cpu
                                                                : Device::Cuda;
           },
           "Where the model runs")
        ->transform(CLI::IsMember({"auto", "cpu", "cuda"}, CLI::ignore_case));
    app.add_flag("--stretch", arguments->stretch,
                 "Map a 16-bit picture's own range to 8 bits, as 12-bit data needs");
    defineAssumptions(app, arguments->modelOptions.overrides);
    defineOutputs(app, *arguments);
    return [arguments] { return saliency(*arguments); };
}

} // namespace loupe
