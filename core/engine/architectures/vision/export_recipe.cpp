#include "core/engine/architectures/vision/export_recipe.h"

#include "core/base/json.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/checks/checks.h"
#include "core/checkpoint/state_dict.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

/// JSON's string is Python's too.
std::string pythonString(std::string_view text) {
    return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// The way in Python from what was loaded to the container at a path, as ["model"][0].
std::string accessorOf(const Value& root, std::string_view container) {
    std::vector<std::pair<const Value*, std::string>> way;
    std::string found;
    walk(root, [&](const Visit& visit) {
        way.resize(visit.depth);
        std::string accessor;
        if (!way.empty()) {
            const std::string key = visit.key != nullptr ? describe(*visit.key)
                                                         : visit.path.substr(containerOf(visit.path).size());
            const bool isText = visit.key != nullptr && visit.key->kind == Value::Kind::String;
            const bool isAttribute = isText && way.back().first->kind == Value::Kind::Object;
            accessor = isAttribute ? fmt::format("getattr({}, {})", way.back().second, pythonString(key))
                                   : fmt::format("{}[{}]", way.back().second,
                                                 isText || !parseInteger(key) ? pythonString(key) : key);
        }
        way.emplace_back(&visit.value, way.empty() ? "saved" : accessor);
        found = visit.depth == 0 || visit.path + '/' == container ? way.back().second : found;
        return visit.depth == 0 || container.starts_with(visit.path + '/');
    });
    return found;
}

bool needsClasses(const Checkpoint& checkpoint) {
    return std::ranges::any_of(checkpoint.arena->all(), [](const Value& value) {
        return value.kind == Value::Kind::Symbol && !value.text().starts_with("torch._utils.") &&
               value.text() != "collections.OrderedDict" && !value.text().ends_with("Storage");
    });
}

std::string loadingLines(const Checkpoint& checkpoint) {
    std::string files;
    for (const Path& file :
         std::span(checkpoint.files).subspan(checkpoint.format.ends_with("-sharded") ? 1 : 0)) {
        files += (files.empty() ? "" : ", ") + pythonString(std::filesystem::absolute(file).string());
    }
    const bool isSafetensors = checkpoint.format.starts_with("safetensors");
    const bool runsCode = !isSafetensors && needsClasses(checkpoint);
    const auto load = [&](const std::string& file) {
        return isSafetensors ? fmt::format("load_file({})", file)
                             : fmt::format("torch.load({}, map_location=\"cpu\"{})", file,
                                           runsCode ? ", weights_only=False" : "");
    };
    std::string lines = isSafetensors ? "from safetensors.torch import load_file\n" : "";
    lines += runsCode
                 ? "# This runs code from the file, and needs its classes: import or define them first.\n"
                 : "";
    return lines +
           (checkpoint.files.size() == 1
                ? fmt::format("saved = {}\n", load(files))
                : fmt::format("saved = {{key: value for file in [{}] for key, value in {}.items()}}\n", files,
                              load("file")));
}

std::string modelLines(const Checkpoint& checkpoint, const StateDict& weights) {
    const std::string found = accessorOf(*checkpoint.root, weights.prefix);
    if (weights.whole != nullptr && weights.whole->kind == Value::Kind::Module) {
        return fmt::format("model = {}{}\n", found,
                           contains(weights.whole->text(), "DataParallel") ? ".module" : "");
    }
    std::string lines = "model = MyModel()  # your class, with its arguments\n";
    for (const std::string& network : weights.networks) {
        lines += fmt::format(
            "model.get_submodule({}).load_state_dict({})  # its name in your class\n",
            pythonString(network.substr(weights.prefix.size(), network.size() - weights.prefix.size() - 1)),
            accessorOf(*checkpoint.root, network));
    }
    if (!weights.networks.empty()) {
        return lines;
    }
    std::string key = "key";
    std::string_view name = weights.tensors.empty() ? std::string_view() : weights.tensors.front().name;
    for (const std::string_view wrapper : {"_orig_mod.", "module.", "_orig_mod."}) {
        key += name.starts_with(wrapper) ? fmt::format(".removeprefix(\"{}\")", wrapper) : "";
        name.remove_prefix(name.starts_with(wrapper) ? wrapper.size() : 0);
    }
    return lines + (key == "key"
                        ? fmt::format("model.load_state_dict({})\n", found)
                        : fmt::format("model.load_state_dict({{{}: value for key, value in {}.items()}})\n",
                                      key, found));
}

/// Empty unless the weights are those that timm or transformers would load from their folder.
std::string libraryLines(const Checkpoint& checkpoint, const ModelConfig& config) {
    const Path file = std::filesystem::absolute(checkpoint.files.front());
    const std::string name = file.filename();
    if (config.library == ModelConfig::Library::None || config.isSavedInModule ||
        !(name.starts_with("model.safetensors") || name.starts_with("pytorch_model.bin"))) {
        return {};
    }
    const std::string folder = file.parent_path();
    if (config.library == ModelConfig::Library::Timm) {
        return fmt::format("import timm\nmodel = timm.create_model({}, pretrained=True)\n",
                           pythonString("local-dir:" + folder));
    }
    static const NameFilter kClassName(R"(\A[A-Z]\w*\z)");
    const Json& classes = member(config.config, "architectures");
    const std::string stated = classes.is_array() && !classes.empty() ? plainText(classes.front()) : "";
    return fmt::format("from transformers import {} as Model\n"
                       "model, misfits = Model.from_pretrained({}, output_loading_info=True)\n"
                       "assert not any(misfits.values()), misfits\n",
                       kClassName.matches(stated) ? stated : "AutoModelForImageClassification",
                       pythonString(folder));
}

} // namespace

std::string exportRecipe(const Checkpoint& checkpoint, const ModelConfig& config) {
    const bool loadsInPyTorch = checkpoint.format.starts_with("safetensors") ||
                                checkpoint.format == "torch-zip" || checkpoint.format == "torch-legacy" ||
                                checkpoint.format == "torch-sharded";
    if (!loadsInPyTorch || !findUnsafeCalls(checkpoint).empty()) {
        return {};
    }
    const StateDict weights = findStateDict(checkpoint.tensors, checkpoint.root);
    const auto first = std::ranges::find_if(weights.tensors, [](const NamedTensor& named) {
        return named.tensor->shape.size() == 4 && named.tensor->shape[1] <= 4 &&
               named.name.ends_with("weight");
    });
    const bool isNotColour = first != weights.tensors.end() && first->tensor->shape[1] != 3 &&
                             std::none_of(first, weights.tensors.end(), [](const NamedTensor& named) {
                                 return named.tensor->shape.size() == 4 && named.tensor->shape[1] == 3;
                             });
    const Shape sides = config.likelySides().empty() ? Shape{224, 224} : config.likelySides();
    const bool takesPictures = first != weights.tensors.end();
    const std::string byLibrary = takesPictures ? libraryLines(checkpoint, config) : "";
    return fmt::format(
        "import torch\n{}example = torch.zeros(1, {}, {}, {})  # the size that it takes\n"
        "torch.export.save(torch.export.export(model.float().eval(), (example,)), \"model.pt2\")",
        byLibrary.empty() ? loadingLines(checkpoint) + modelLines(checkpoint, weights) : byLibrary,
        isNotColour ? first->tensor->shape[1] : 3, sides[0], sides[1]);
}

} // namespace loupe
