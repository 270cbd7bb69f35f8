#include "core/saliency/standard_modules.h"

#include "core/checkpoint/roles.h"

#include <algorithm>
#include <array>

namespace loupe {
namespace {

constexpr auto kSequentialClasses = std::to_array<std::string_view>(
    {"torch.nn.modules.container.Sequential", "torchvision.ops.misc.Conv2dNormActivation",
     "torchvision.ops.misc.ConvNormActivation", "torchvision.ops.misc.MLP"});

constexpr auto kTorchvisionParts = std::to_array<std::string_view>(
    {"torchvision.models.resnet.BasicBlock", "torchvision.models.resnet.Bottleneck",
     "torchvision.ops.misc.FrozenBatchNorm2d", "torchvision.ops.misc.Permute",
     "torchvision.transforms.transforms.Normalize", "torchvision.transforms.v2._misc.Normalize"});

bool hasStandardClass(const Value& module) {
    return module.text().starts_with("torch.nn.modules.") ||
           module.text().starts_with("torch.nn.parallel.") || isSequential(module) ||
           std::ranges::count(kTorchvisionParts, module.text()) > 0;
}

bool isStandardThroughout(const Value& module) {
    bool isStandard = true;
    walk(module, [&](const Visit& visit) {
        const bool isModule = visit.value.kind == Value::Kind::Module;
        isStandard = isStandard && (!isModule || hasStandardClass(visit.value));
        return isStandard && isModule;
    });
    return isStandard;
}

} // namespace

bool isSequential(const Value& module) {
    return std::ranges::count(kSequentialClasses, module.text()) > 0;
}

const Value* findStandardModule(const Checkpoint& checkpoint) {
    const Value& root = *checkpoint.root;
    if (root.kind == Value::Kind::Module) {
        return isStandardThroughout(root) ? &root : nullptr;
    }
    for (std::size_t place = 0; root.kind == Value::Kind::Dict && place < root.entries.size(); ++place) {
        const Value& child = root.at(place);
        if (child.kind != Value::Kind::Module || child.text().ends_with("Loss")) {
            continue;
        }
        const std::string prefix = root.nameOf(place) + '/';
        const auto isBeside = [&](const NamedTensor& named) {
            return !named.name.starts_with(prefix) && named.name.ends_with("weight") &&
                   named.tensor->shape.size() > 1 && roleOf(named) == TensorRole::Weight &&
                   !isSecondCopy(named.name);
        };
        if (!isSecondCopy(prefix) && std::ranges::none_of(checkpoint.tensors, isBeside) &&
            isStandardThroughout(child)) {
            return &child;
        }
    }
    return nullptr;
}

} // namespace loupe
