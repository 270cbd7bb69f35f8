#include "core/engine/importers/operator_rules.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace loupe {
namespace {

constexpr auto kReachOutside =
    std::to_array<std::string_view>({"aten::from_file", "aten::save", "aten::_print", "aten::manual_seed",
                                     "aten::set_", "aten::backward", "aten::grad"});

constexpr auto kReadValues = std::to_array<std::string_view>(
    {"aten::item", "aten::_local_scalar_dense", "aten::Bool", "aten::Int", "aten::Float", "aten::IntImplicit",
     "aten::FloatImplicit", "aten::ScalarImplicit", "aten::is_nonzero", "aten::equal", "aten::allclose",
     "prim::tolist", "aten::nonzero", "aten::masked_select"});

} // namespace

Error unsupportedOperator(const std::string& layer, std::string_view op, std::string advice) {
    if (advice.empty()) {
        advice = "Export the model with PyTorch's own operators, before it is quantised or optimised for "
                 "inference.";
    }
    return Error(fmt::format("the layer {} uses the unsupported operator {}", inQuotes(layer), inQuotes(op)),
                 std::move(advice))
        .ofKind(Error::Kind::Unsupported);
}

void refuseUnsafeOperator(const std::string& layer, const std::string& op, bool readsInput) {
    if ((!op.starts_with("aten::") && !op.starts_with("prim::")) || contains(op, "mkldnn") ||
        contains(op, "quantize") || std::ranges::count(kReachOutside, op) > 0) {
        throw unsupportedOperator(layer, op);
    }
    if (readsInput && std::ranges::count(kReadValues, op) > 0) {
        throw unsupportedOperator(
            layer, op,
            "It lets the picture's values steer the model. Trace the model with torch.jit.trace instead.");
    }
}

void refuseRandomOperator(const std::string& layer, const c10::OperatorHandle& op) {
    const std::string& name = op.operator_name().name;
    const bool isRandomOnlyInTraining = contains(name, "dropout") || contains(name, "attention") ||
                                        name == "aten::lstm" || name == "aten::gru";
    if (op.hasTag(at::Tag::nondeterministic_seeded) && !isRandomOnlyInTraining) {
        throw unsupportedOperator(layer, name, std::string("It draws random numbers. ") + kExportInEval);
    }
}

c10::OperatorHandle pureTwinOf(const std::string& layer, const c10::OperatorHandle& op) {
    if (!op.schema().is_mutable()) {
        return op;
    }
    const auto& [name, overload] = op.operator_name();
    const std::string pure =
        name.starts_with("aten::__i") ? "aten::__" + name.substr(9) : name.substr(0, name.size() - 1);
    const auto twin = c10::Dispatcher::singleton().findSchema({pure, overload});
    if (!name.ends_with('_') || !twin || twin->schema().is_mutable() ||
        twin->schema().arguments().size() != op.schema().arguments().size()) {
        throw unsupportedOperator(layer, name, contains(name, "batch_norm") ? kExportInEval : "");
    }
    return *twin;
}

bool switchToEvalMode(const c10::FunctionSchema& schema, torch::jit::Stack& stack) {
    const bool lacksStatistics =
        contains(schema.name(), "batch_norm") && stack.size() > 3 && !isDefinedTensor(stack[3]);
    bool wasTraining = false;
    for (std::size_t place = 0; place < stack.size(); ++place) {
        const std::string& name = schema.arguments()[place].name();
        c10::IValue& value = stack[place];
        if ((name == "train" || name == "training") && value.isBool() && value.toBool() && !lacksStatistics) {
            value = false;
            wasTraining = true;
        } else if (name == "dropout_p" && value.isDouble()) {
            value = 0.0;
        }
    }
    return wasTraining;
}

void moveToFloat32On(at::Device device, const c10::FunctionSchema& schema, torch::jit::Stack& stack,
                     const std::function<bool(const c10::IValue&)>& dependsOnInput) {
    for (std::size_t place = 0; place < stack.size(); ++place) {
        const std::string& name = schema.arguments()[place].name();
        c10::IValue& value = stack[place];
        if (isDefinedTensor(value) && value.toTensor().dim() > 0 && !dependsOnInput(value)) {
            const at::Tensor& constant = value.toTensor();
            value = constant.to(device, constant.is_floating_point() ? at::kFloat : constant.scalar_type());
        } else if (value.isDevice() || (name == "device" && value.isNone())) {
            value = device;
        } else if (name == "dtype" && value.isInt() && at::isFloatingType(value.toScalarType())) {
            value = at::kFloat;
        }
    }
}

} // namespace loupe
