#include "core/base/text.h"
#include "core/jobs/saliency/saliency_job.h"

namespace loupe {
namespace {

void bindMethods(SaliencyRequest& request, OptionTable& table) {
    std::vector<std::string> ids;
    for (const Method& method : methodTable()) {
        ids.emplace_back(method.id);
    }
    const auto values = [&request] {
        std::string listed = request.options.method;
        for (const std::string& more : request.moreMethods) {
            listed += ',' + more;
        }
        return listed.empty() ? std::vector<std::string>() : std::vector{listed};
    };
    const auto take = [&request, ids](const std::string& text) {
        std::vector<std::string> chosen;
        for (const std::string_view name : split(text, ",")) {
            const std::string& id = ids[OptionTable::placeAmong(ids, trimmed(name))];
            if (std::ranges::count(chosen, id) == 0) {
                chosen.push_back(id);
            }
        }
        request.options.method = chosen.front();
        request.moreMethods.assign(chosen.begin() + 1, chosen.end());
    };
    table.add(
        {"--method", Option::Count::One, OptionTable::typeOfChoices(ids),
         "How the map is made; by default the best quick one for the model. A,B for a figure or a ranking",
         values, take});
}

void bindIndex(const char* name, std::optional<std::int64_t>& into, const char* help, OptionTable& table) {
    table.add({name, Option::Count::One, "N", help,
               [&into] { return into ? std::vector{std::to_string(*into)} : std::vector<std::string>(); },
               [&into](const std::string& text) { into = OptionTable::wholeNumberIn(text, 0, 1'000'000); }});
}

void bindFolderOptions(SaliencyRequest& request, OptionTable& table) {
    table.beginGroup("Judging the model");
    table.flag("--summary", request.summarises, "One result for a folder: accuracy, confusion and hot spots");
    table.flag("--rank-methods", request.ranksMethods,
               "Rank the methods by deletion and insertion, on up to 8 of the pictures");
    table.text("--against", request.against, "MODEL",
               "A second model or epoch, to see which predictions flip");
    bindIndex("--channel", request.channel, "List the patches that excite this channel of --layer most",
              table);
}

void bindMethodOptions(SaliencyRequest& request, OptionTable& table) {
    SaliencyOptions& options = request.options;
    bindMethods(request, table);
    table.text("--target", options.target, "INDEX|NAME",
               "The class to explain; by default the top prediction");
    table.text("--like", request.like, "IMAGE", "For an embedding: explain its cosine with this picture's");
    table.add({"--region", Option::Count::One, "X,Y,W,H",
               "For a segmenter, in the input's pixels; by default where the target wins",
               [&options] {
                   return options.region ? std::vector{formatRegion(*options.region)}
                                         : std::vector<std::string>();
               },
               [&options](const std::string& text) { options.region = parseRegion(text); }});
    bindIndex("--box", options.box, "For a detector: which of the detections, from 0 for the likeliest",
              table);
    table.text("--layer", options.layer, "NAME", "A CAM's layer; by default the last with rows and columns");
    table.enumChoice("--device", request.modelOptions.device, kDeviceNames, kDeviceHelp);
    table.flag("--stretch", request.stretch,
               "Map a 16- or 32-bit picture's own range to 8 bits, as 12-bit data needs");
    table.enumChoice("--precision", options.precision, std::array{"float32", "bfloat16"},
                     "bfloat16 is faster on some processors, and moves the map");
    table.flag("--faithfulness", request.faithfulness, "Test whether to believe the map");
    table.flag("--layers", request.listsLayers,
               "List each layer's output and its statistics, instead of a map");
    table.text("--shard", request.shard, "I/N", "Take every Nth image, from the Ith on");

    table.beginGroup("Methods' settings");
    for (const MethodSetting& setting : methodSettings()) {
        table.number("--" + std::string(setting.name), options.*setting.value, setting.least, setting.most,
                     std::string(setting.help));
    }
}

struct Shorthand {
    const char* name;
    const char* type;
    const char* help;
    bool isAboutOutputs = false;
};

constexpr auto kShorthands = std::to_array<Shorthand>({
    {"resize", "N|HxW|none", "The short side, or both sides, before the crop"},
    {"crop", "N|HxW|none", "The centre crop"},
    {"mean", "R,G,B", "Subtracted from samples that run from 0 to 1"},
    {"std", "R,G,B", "What they are then divided by"},
    {"task", "TASK", "classes, multi-label, regression, embedding, segmentation or detection", true},
    {"labels", "FILE", "Class names: one to a line, or JSON", true},
});

void bindModelAssumptions(Overrides& overrides, bool explains, OptionTable& table) {
    table.beginGroup("What the weights do not tell");
    for (const auto& [name, type, help, isAboutOutputs] : kShorthands) {
        if (explains || !isAboutOutputs) {
            table.assumption(name, overrides, type, help);
        }
    }
    if (explains) {
        table.add({"--model-output", Option::Count::One, "NAME|INDEX",
                   "Which output, where there are several",
                   [&overrides] {
                       return overrides.contains("output") ? std::vector{overrides.at("output")}
                                                           : std::vector<std::string>();
                   },
                   [&overrides](const std::string& chosen) { overrides["output"] = chosen; }});
    }
    const auto values = [&overrides] {
        std::vector<std::string> settings;
        for (const auto& [name, value] : overrides) {
            if (std::ranges::count(kShorthands, name, &Shorthand::name) == 0 && name != "output") {
                settings.push_back(fmt::format("{}={}", name, value));
            }
        }
        return settings;
    };
    const auto take = [&overrides](const std::string& setting) {
        const auto equals = setting.find('=');
        if (equals == std::string::npos) {
            throw Error(inQuotes(setting) + " has no value", "Write NAME=VALUE, as in stem-stride=1.");
        }
        overrides[lowerCase(trimmed(setting.substr(0, equals)))] = setting.substr(equals + 1);
    };
    table.add({"--assume", Option::Count::Many, "NAME=VALUE", "Override any assumption that the output lists",
               values, take});
}

void bindMapOutputs(SaliencyRequest& request, OptionTable& table) {
    std::vector<std::pair<std::string, const ColourMap*>> colours;
    for (const ColourMap& map : colourMaps()) {
        colours.emplace_back(map.name(), &map);
    }
    table.beginGroup("Output");
    table.text("-o,--output", request.output, "OUT.png|FOLDER", "The picture with its map");
    table.text("--raw", request.raw, "OUT.npy|FOLDER", "The map as float32");
    table.text("--figure", request.figure, "OUT.pdf|.svg|.png",
               "A grid of the pictures by methods and models");
    table.texts("--report", request.reports, "OUT.html|.csv",
                "The summary as a page, or each picture's prediction as a table");
    table.choice("--colours,--colors", request.style.colours, colours, "The map's colours");
    table.number("--opacity", request.style.opacity, 0, 1, "How much the map hides the picture")
        .withDefault();
    table.number("--top", request.options.predictions, 1, 1'000'000, "How many predictions to list")
        .withDefault();
}

void bindSaliencyOptions(SaliencyRequest& request, OptionTable& table) {
    table.text("MODEL", request.model, "", kCheckpointHelp).required();
    table
        .texts("IMAGE", request.images, "",
               "Pictures, folders of them, preprocessed inputs as .npy, or the JSON lines of shards")
        .required();
    bindMethodOptions(request, table);
    bindFolderOptions(request, table);
    bindBuildingOptions(request.modelOptions, /*explains=*/true, table);
    bindMapOutputs(request, table);
}

} // namespace

void bindBuildingOptions(ModelOptions& options, bool explains, OptionTable& table) {
    bindModelAssumptions(options.overrides, explains, table);
    table.beginGroup("A model that your Python builds");
    table.text("--module", options.module, "FILE.py:EXPRESSION",
               "Builds the model for these weights, as in 'model.py:Net(10)'; or PACKAGE:EXPRESSION");
    table.text("--python", options.python, "PATH", "By default the first that is found with torch");
}

void refuseConflictingOptions(const SaliencyRequest& request) {
    const std::map<std::string_view, bool> isGiven{
        {"--against", !request.against.empty()},  {"--channel", request.channel.has_value()},
        {"--faithfulness", request.faithfulness}, {"--figure", !request.figure.empty()},
        {"--layers", request.listsLayers},        {"--method", !request.options.method.empty()},
        {"--output", !request.output.empty()},    {"--rank-methods", request.ranksMethods},
        {"--raw", !request.raw.empty()},          {"--report", !request.reports.empty()},
        {"--summary", request.summarises},        {"--target", !request.options.target.empty()}};
    constexpr auto kExclusions = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"--channel", "--against --faithfulness --figure --layers --method --output --rank-methods --raw "
                      "--report --summary --target"},
        {"--rank-methods", "--against --faithfulness --figure --layers --output --raw --report --summary"},
        {"--layers", "--against --figure --report --summary"},
        {"--summary", "--faithfulness"},
    });
    for (const auto& [option, excluded] : kExclusions) {
        for (const std::string_view other : split(excluded, " ")) {
            if (isGiven.at(option) && isGiven.at(other)) {
                throw Error(fmt::format("{} does not go with {}", option, other),
                            "Run the command once for each.");
            }
        }
    }
    if (!request.moreMethods.empty() && request.figure.empty() && !request.ranksMethods) {
        throw Error("several methods are for --figure or --rank-methods",
                    "Add one of those, or name one method.", "--method");
    }
    if (!request.moreMethods.empty() && (!request.output.empty() || !request.raw.empty())) {
        throw Error("--output and --raw hold one method's maps", "Name one method, or leave them out.",
                    "--method");
    }
}

const Subcommand<SaliencyRequest> kSaliency{"saliency", "Show what a model looks at in a picture",
                                            bindSaliencyOptions};

} // namespace loupe
