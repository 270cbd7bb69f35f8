#include "core/engine/architectures/module_calls.h"

namespace loupe {

std::optional<ModuleCall> callOf(const SavedModule& module) {
    const std::string name = module.className();
    const std::string kind = module.activation();
    if (kind == "gelu_pytorch_tanh") {
        return ModuleCall{"aten::gelu", {"tanh"}};
    }
    if (kind == "leaky_relu" || kind == "elu") {
        return ModuleCall{
            "aten::" + kind,
            {kind == "elu" ? module.number("alpha", 1) : module.number("negative_slope", 0.01)}};
    }
    if (!kind.empty() && !kind.ends_with("softmax")) {
        return ModuleCall{(kind == "quick_gelu" ? "loupe::" : "aten::") + kind};
    }
    if (name == "MaxPool2d") {
        return ModuleCall{"aten::max_pool2d",
                          {module.pair("kernel_size"), module.pair("stride"), module.pair("padding"),
                           module.pair("dilation"), module.number("ceil_mode", 0) != 0}};
    }
    if (name == "AvgPool2d" && module.number("divisor_override", 0) == 0) {
        return ModuleCall{"aten::avg_pool2d",
                          {module.pair("kernel_size"), module.pair("stride"), module.pair("padding"),
                           module.number("ceil_mode", 0) != 0, module.number("count_include_pad", 1) != 0}};
    }
    if (name == "AdaptiveAvgPool2d" || name == "AdaptiveMaxPool2d") {
        return ModuleCall{name == "AdaptiveAvgPool2d" ? "aten::adaptive_avg_pool2d"
                                                      : "aten::adaptive_max_pool2d",
                          {module.pair("output_size")}};
    }
    return std::nullopt;
}

} // namespace loupe
