#include "core/engine/importers/fused_attention.h"

#include <span>

namespace loupe {
namespace {

struct AttentionWeights {
    std::int64_t width;
    std::int64_t heads;
    at::Tensor qkv;
    at::Tensor qkvBias;
    at::Tensor out;
    at::Tensor outBias;

    /// Both kernels take these six in a row.
    explicit AttentionWeights(std::span<const c10::IValue> from)
        : width(from[0].toInt()), heads(from[1].toInt()), qkv(from[2].toTensor()),
          qkvBias(from[3].toTensor()), out(from[4].toTensor()), outBias(from[5].toTensor()) {}
};

at::Tensor attendPlainly(Recorder& recorder, std::span<const c10::IValue> queryKeyValue,
                         const AttentionWeights& weights) {
    torch::jit::Stack byHead;
    for (std::int64_t first = 0; const c10::IValue& tokens : queryKeyValue) {
        const at::Tensor projected =
            recorder.call("aten::linear", {tokens, weights.qkv.narrow(0, first, weights.width),
                                           weights.qkvBias.narrow(0, first, weights.width)});
        byHead.emplace_back(recorder.call(
            "aten::transpose.int",
            {recorder.call("aten::unflatten.int", {projected, 2, Shape{weights.heads, -1}}), 1, 2}));
        first += weights.width;
    }
    const at::Tensor attended = recorder.call(
        "aten::transpose.int", {recorder.call("aten::scaled_dot_product_attention", byHead), 1, 2});
    return recorder.call("aten::linear", {recorder.call("aten::flatten.using_ints", {attended, 2}),
                                          weights.out, weights.outBias});
}

at::Tensor encodePlainly(Recorder& recorder, const torch::jit::Stack& arguments) {
    const AttentionWeights weights{std::span(arguments).subspan(1)};
    const char* activation = arguments[7].toBool() ? "aten::gelu" : "aten::relu";
    const bool normsFirst = arguments[8].toBool();
    const auto residual = [&](const at::Tensor& tokens, std::size_t normAt, const auto& branch) {
        const auto norm = [&](const at::Tensor& input) {
            return recorder.call("aten::layer_norm", {input, Shape{weights.width}, arguments[normAt],
                                                      arguments[normAt + 1], arguments[9]});
        };
        const at::Tensor sum =
            recorder.call("aten::add.Tensor", {tokens, branch(normsFirst ? norm(tokens) : tokens)});
        return normsFirst ? sum : norm(sum);
    };
    const at::Tensor attended = residual(arguments[0].toTensor(), 10, [&](const at::Tensor& tokens) {
        return attendPlainly(recorder, torch::jit::Stack(3, tokens), weights);
    });
    return residual(attended, 12, [&](const at::Tensor& tokens) {
        const at::Tensor hidden = recorder.call(
            activation, {recorder.call("aten::linear", {tokens, arguments[14], arguments[15]})});
        return recorder.call("aten::linear", {hidden, arguments[16], arguments[17]});
    });
}

} // namespace

bool expandFusedAttention(const std::string& op, torch::jit::Stack& stack, Recorder& recorder) {
    const bool isLayer = op == "aten::_transformer_encoder_layer_fwd";
    if (!isLayer && op != "aten::_native_multi_head_attention") {
        return false;
    }
    if (!stack.at(isLayer ? 18 : 9).isNone()) {
        throw recorder.unsupported(
            op, "It has a mask, and no derivative. Trace the model outside torch.no_grad().");
    }
    if (isLayer) {
        stack = {encodePlainly(recorder, stack)};
    } else {
        stack = {
            attendPlainly(recorder, std::span(stack).first(3), AttentionWeights(std::span(stack).subspan(3))),
            at::Tensor()};
    }
    return true;
}

} // namespace loupe
