#include "core/saliency/python/python_model.h"

#include "core/base/text.h"
#include "core/checkpoint/roles.h"
#include "core/saliency/classifier_facts.h"
#include "core/saliency/families.h"
#include "core/saliency/python/python_search.h"
#include "core/saliency/setup/model_config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstdlib>

namespace loupe {
namespace {

struct NamedModule {
    std::string source; ///< a file's whole path, or a package
    std::string expression;
};

NamedModule parseModuleOption(const std::string& option) {
    const std::size_t file = option.find(".py:");
    const std::size_t colon = file == std::string::npos ? option.find(':') : file + 3;
    NamedModule named{option.substr(0, colon), colon == std::string::npos ? "" : option.substr(colon + 1)};
    std::vector<std::string> builders;
    if (named.source.ends_with(".py")) {
        named.source = std::filesystem::absolute(named.source).lexically_normal();
        builders = listModelBuilders(blaming(named.source, [&] { return readTextFile(named.source); }));
    }
    if (trimmed(named.expression).empty()) {
        throw Error(inQuotes(option) + " does not say what to build",
                    builders.empty() ? "Write FILE.py:EXPRESSION, as in 'model.py:Net(10)'."
                                     : fmt::format("Write FILE.py:EXPRESSION. The file has {}.",
                                                   printable(fmt::format("{}", fmt::join(builders, ", ")))),
                    "--module");
    }
    return named;
}

Path pythonNamed(const std::string& name) {
    if (isFolder(name)) { // an environment
        return std::filesystem::absolute(Path(name) / "bin" / "python");
    }
    const char* searched = std::getenv("PATH");
    for (const std::string_view folder :
         split(contains(name, "/") || searched == nullptr ? "" : searched, ":")) {
        if (!folder.empty() && isFile(Path(folder) / name)) {
            return Path(folder) / name;
        }
    }
    return std::filesystem::absolute(name);
}

Path choosePython(const ModelOptions& options, const std::string& library, const Path& source) {
    if (!options.python.empty()) {
        Path python = pythonNamed(options.python);
        if (!isFile(python)) {
            throw Error("there is no such Python", "Name the interpreter that has torch.", options.python);
        }
        return python;
    }
    const std::vector<Path> found = findPythons({library.empty() ? "torch" : library}, source);
    if (found.empty()) {
        throw Error(fmt::format("no Python was found that has {}, to build the model",
                                library.empty() ? "torch" : library),
                    "Activate its environment, or name it with --python PATH.")
            .mendedBy("--python");
    }
    return found.front();
}

/// Whether JSON holds it as it is.
bool isPlainData(const Value& value) {
    using enum Value::Kind;
    bool isPlain = true;
    walk(value, [&](const Visit& visit) {
        constexpr std::array kPlain{None, Bool, Integer, Real, String, List, Tuple, Dict};
        constexpr int kDeepest = 6;
        isPlain = isPlain && std::ranges::count(kPlain, visit.value.kind) > 0 && visit.depth <= kDeepest &&
                  (visit.key == nullptr || visit.key->kind == String);
        return isPlain;
    });
    return isPlain;
}

/// Lightning's, which are the arguments of the module's constructor, or else those of a script.
void addHyperParameters(const Value& root, Json& request) {
    request["hyper_parameters"] = Json::object();
    request["unreadable_hyper_parameters"] = Json::array();
    const Value* saved = nullptr;
    for (const char* key : {"hyper_parameters", "args", "opt", "config"}) {
        if (saved == nullptr && root.kind == Value::Kind::Dict) {
            saved = root.find(key);
        }
    }
    for (std::size_t place = 0; saved != nullptr && place < saved->entries.size(); ++place) {
        if (isPlainData(saved->at(place))) {
            request["hyper_parameters"][saved->nameOf(place)] = settingsAsJson(saved->at(place));
        } else {
            request["unreadable_hyper_parameters"].push_back(saved->nameOf(place));
        }
    }
}

} // namespace

std::string libraryThatBuilds(const Checkpoint& checkpoint, const ModelConfig& config) {
    const bool hasKernel = std::ranges::any_of(
        checkpoint.tensors, [](const NamedTensor& named) { return named.tensor->shape.size() == 4; });
    if (config.library == ModelConfig::Library::None || config.isSavedInModule || !hasKernel) {
        return {};
    }
    return config.library == ModelConfig::Library::Timm ? "timm" : "transformers";
}

PythonModel describeForPython(const Checkpoint& checkpoint, const ModelConfig& config,
                              const ModelOptions& options) {
    refuseParts(checkpoint.tensors);
    refuseEndlessReading(checkpoint);
    const std::string library = options.module.empty() ? libraryThatBuilds(checkpoint, config) : "";
    const NamedModule module = options.module.empty() ? NamedModule() : parseModuleOption(options.module);
    PythonModel model{.python =
                          choosePython(options, library, module.source.ends_with(".py") ? module.source : ""),
                      .request = {{"library", library},
                                  {"config", library.empty() ? Json() : config.config},
                                  {"module", Json::array({module.source, module.expression})},
                                  {"tensors", Json::array()},
                                  {"harmless", Json::array()}},
                      .weights = checkpoint.tensors,
                      .files = checkpoint.files};
    addHyperParameters(*checkpoint.root, model.request);
    std::erase_if(model.weights,
                  [](const NamedTensor& named) { return roleOf(named) == TensorRole::TrainingState; });
    if (model.weights.empty()) {
        throw Error("the file holds no weights", "Inspect the file to see what it holds.");
    }
    // A training script evaluates the plain weights by default.
    std::ranges::stable_partition(model.weights,
                                  [](const NamedTensor& named) { return !isSecondCopy(named.name); });
    for (const NamedTensor& named : model.weights) {
        model.request["tensors"].push_back(named.name);
        if (isOutsideForwardPass(named) || isSecondCopy(named.name)) {
            model.request["harmless"].push_back(named.name);
        }
    }
    return model;
}

} // namespace loupe
