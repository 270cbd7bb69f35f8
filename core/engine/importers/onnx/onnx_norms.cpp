#include "core/engine/importers/local_response.h"
#include "core/engine/importers/onnx/onnx_operators.h"

namespace loupe {
namespace {

constexpr double kUsualOnnxEpsilon = 1e-5;

at::Tensor onnxBatchNorm(OnnxCall& call) {
    call.ignore({"momentum"});
    if (!call.flag("spatial", true)) {
        throw call.unsupported("with statistics for each pixel");
    }
    if (!call.isConstant(call.input(3)) || !call.isConstant(call.input(4))) {
        throw call.unsupported("with statistics that the picture decides");
    }
    if (call.flag("training_mode")) {
        call.recorder().noteTraining();
    }
    return call.aten("batch_norm", {call.input(), call.input(1), call.input(2), call.input(3), call.input(4),
                                    false, 0.0, call.real("epsilon", kUsualOnnxEpsilon), true});
}

at::Tensor onnxInstanceNorm(OnnxCall& call) {
    return call.aten("group_norm", {call.input(), call.input().size(1), call.input(1), call.input(2),
                                    call.real("epsilon", kUsualOnnxEpsilon)});
}

at::Tensor onnxGroupNorm(OnnxCall& call) {
    call.ignore({"stash_type"});
    const std::int64_t groups = call.integer("num_groups");
    const std::int64_t channels = call.input().size(1);
    if (groups < 1 || channels % groups != 0) {
        throw call.invalid("its groups do not divide the channels");
    }
    const auto byChannel = [&](const at::Tensor& factors) { // opset 18 has one for each group
        return factors.numel() == channels
                   ? factors
                   : call.aten("repeat_interleave.self_int", {factors, channels / groups});
    };
    return call.aten("group_norm", {call.input(), groups, byChannel(call.input(1)), byChannel(call.input(2)),
                                    call.real("epsilon", kUsualOnnxEpsilon)});
}

Shape normalisedShape(OnnxCall& call) {
    call.ignore({"stash_type"});
    return call.input().sizes().slice(call.axis(call.integer("axis", -1), call.input().dim())).vec();
}

at::Tensor onnxLayerNorm(OnnxCall& call) {
    const Shape shape = normalisedShape(call);
    const double epsilon = call.real("epsilon", kUsualOnnxEpsilon);
    if (call.input(1).sizes() == shape && (!call.hasInput(2) || call.input(2).sizes() == shape)) {
        return call.aten("layer_norm", {call.input(), shape, call.input(1), call.optionalInput(2), epsilon});
    }
    const at::Tensor plain = call.aten("layer_norm", {call.input(), shape, {}, {}, epsilon});
    const at::Tensor scaled = call.aten("mul.Tensor", {plain, call.input(1)});
    return call.hasInput(2) ? call.aten("add.Tensor", {scaled, call.input(2)}) : scaled;
}

at::Tensor onnxRmsNorm(OnnxCall& call) {
    const at::Tensor plain = call.aten(
        "rms_norm", {call.input(), normalisedShape(call), {}, call.real("epsilon", kUsualOnnxEpsilon)});
    return call.aten("mul.Tensor", {plain, call.input(1)});
}

at::Tensor onnxLpNorm(OnnxCall& call) {
    const at::Tensor length = call.aten(
        "linalg_vector_norm", {call.input(), call.integer("p", 2), Shape{call.integer("axis", -1)}, true});
    return call.aten("div.Tensor", {call.input(), call.aten("clamp_min", {length, 1e-30})});
}

at::Tensor onnxLocalResponseNorm(OnnxCall& call) {
    return localResponseNorm(
        call.recorder(), call.input(),
        {call.integer("size"), call.real("alpha", 1e-4), call.real("beta", 0.75), call.real("bias", 1)});
}

/// Before opset 13 it takes all axes from the given one on as one.
at::Tensor onnxSoftmax(OnnxCall& call, const char* op) {
    const at::Tensor& input = call.input();
    const std::int64_t axis = call.axis(call.integer("axis", call.opset() < 13 ? 1 : -1), input.dim());
    if (call.opset() >= 13 || elementCount(input.sizes().slice(axis + 1).vec()) == 1) {
        return call.aten(op, {input, axis});
    }
    const at::Tensor joined = call.aten("flatten.using_ints", {input, axis});
    return call.reshape(call.aten(op, {joined, axis}), input.sizes().vec());
}

} // namespace

void addOnnxNorms(OnnxOperators& operators) {
    auto& table = operators.single;
    table["BatchNormalization"] = onnxBatchNorm;
    table["GroupNormalization"] = onnxGroupNorm;
    table["InstanceNormalization"] = onnxInstanceNorm;
    table["LayerNormalization"] = onnxLayerNorm;
    table["LogSoftmax"] = [](OnnxCall& call) { return onnxSoftmax(call, "log_softmax.int"); };
    table["LpNormalization"] = onnxLpNorm;
    table["LRN"] = onnxLocalResponseNorm;
    table["RMSNormalization"] = onnxRmsNorm;
    table["Softmax"] = [](OnnxCall& call) { return onnxSoftmax(call, "softmax.int"); };
}

} // namespace loupe
