#include "core/engine/importers/onnx/onnx_operators.h"

namespace loupe {
namespace {

// A product with weights becomes a linear layer, which is what the graph's passes look for.

at::Tensor onnxMatMul(OnnxCall& call) {
    const at::Tensor& right = call.input(1);
    if (call.isConstant(right) && right.dim() == 2) {
        return call.aten("linear", {call.input(), right.t()});
    }
    return call.aten("matmul", {call.input(), right});
}

at::Tensor onnxGemm(OnnxCall& call) {
    if (call.input(1).dim() != 2 || (call.flag("transA") && call.input().dim() != 2)) {
        throw call.unsupported("on stacks of matrices");
    }
    const at::Tensor rows = call.flag("transA") ? call.aten("t", {call.input()}) : call.input();
    const at::Tensor weights = call.flag("transB") ? call.input(1) : call.aten("t", {call.input(1)});
    const double productScale = call.real("alpha", 1);
    const double biasScale = call.real("beta", 1);
    const bool isPlainBias =
        !call.hasInput(2) || (biasScale == 1 && call.input(2).sizes() == weights.size(0));
    if (productScale == 1 && isPlainBias) {
        return call.aten("linear", {rows, weights, call.optionalInput(2)});
    }
    const at::Tensor product = call.aten("mul.Scalar", {call.aten("linear", {rows, weights}), productScale});
    return call.hasInput(2) ? call.aten("add.Tensor", {product, call.input(2), biasScale}) : product;
}

at::Tensor onnxEinsum(OnnxCall& call) {
    return call.aten("einsum", {call.text("equation", ""), call.allInputs()});
}

at::Tensor onnxAttention(OnnxCall& call) {
    call.ignore(
        {"softmax_precision", "qk_matmul_output_mode"}); // the latter is of an output that is not given
    if (call.hasInput(4) || call.hasInput(5) || call.hasInput(6) || call.real("softcap", 0) != 0) {
        throw call.unsupported("with a cache of keys or a cap on its scores");
    }
    const bool isJoined = call.input().dim() == 3;
    const auto byHead = [&](std::size_t place, const char* count) {
        const std::int64_t heads = call.integer(count, 0);
        if (!isJoined) {
            return call.input(place);
        }
        return call.aten("transpose.int",
                         {call.aten("unflatten.int", {call.input(place), 2, Shape{heads, -1}}), 1, 2});
    };
    const at::Tensor queries = byHead(0, "q_num_heads");
    const at::Tensor keys = byHead(1, "kv_num_heads");
    const bool isCausal = call.flag("is_causal");
    if (call.hasInput(3) && (isCausal || call.input(3).size(-1) != keys.size(2))) {
        throw call.unsupported("with a mask that is short or comes on top of a causal one");
    }
    const c10::IValue scale = call.attribute("scale") == nullptr ? c10::IValue() : call.real("scale", 1);
    at::Tensor attended = call.aten("scaled_dot_product_attention",
                                    {queries, keys, byHead(2, "kv_num_heads"), call.optionalInput(3), 0.0,
                                     isCausal, scale, queries.size(1) != keys.size(1)});
    if (!isJoined) {
        return attended;
    }
    return call.aten("flatten.using_ints", {call.aten("transpose.int", {attended, 1, 2}), 2});
}

} // namespace

void addOnnxProducts(OnnxOperators& operators) {
    auto& table = operators.single;
    table["Attention"] = onnxAttention;
    table["Einsum"] = onnxEinsum;
    table["Gemm"] = onnxGemm;
    table["MatMul"] = onnxMatMul;
}

} // namespace loupe
