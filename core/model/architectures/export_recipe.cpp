#include "core/model/architectures/export_recipe.h"

#include "core/base/json.h"
#include "core/checkpoint/state_dict.h"

namespace loupe {
namespace {

/// JSON's string is Python's too.
std::string pythonString(std::string_view text) {
    return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string loadingLine(const Checkpoint& checkpoint, const StateDict& weights) {
    const std::string path = pythonString(checkpoint.path.string());
    if (checkpoint.format == "safetensors") {
        return fmt::format("from safetensors.torch import load_file\nweights = load_file({})\n", path);
    }
    std::string line = fmt::format("weights = torch.load({}, map_location=\"cpu\")", path);
    for (const std::string_view key : split(weights.prefix, "/")) {
        line +=
            key.empty() ? "" : fmt::format("[{}]", parseInteger(key) ? std::string(key) : pythonString(key));
    }
    return line + '\n';
}

} // namespace

std::string exportRecipe(const Checkpoint& checkpoint) {
    const StateDict weights = findStateDict(checkpoint.tensors, checkpoint.root);
    std::string recipe = "import torch\n" + loadingLine(checkpoint, weights);
    for (const char* wrapper : {"module.", "_orig_mod."}) {
        if (!weights.tensors.empty() && weights.tensors.front().name.starts_with(wrapper)) {
            recipe += fmt::format(
                "weights = {{key.removeprefix(\"{}\"): value for key, value in weights.items()}}\n", wrapper);
        }
    }
    const auto first = std::ranges::find_if(
        weights.tensors, [](const NamedTensor& named) { return named.tensor->shape.size() == 4; });
    return recipe +
           fmt::format("model = MyModel()  # your class, with its arguments\n"
                       "model.load_state_dict(weights)\n"
                       "example = torch.zeros(1, {}, 224, 224)  # the size that it takes\n"
                       "torch.export.save(torch.export.export(model.eval(), (example,)), \"model.pt2\")",
                       first == weights.tensors.end() ? 3 : first->tensor->shape[1]);
}

} // namespace loupe
