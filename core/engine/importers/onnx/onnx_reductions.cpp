#include "core/engine/importers/onnx/onnx_operators.h"

#include <algorithm>

namespace loupe {
namespace {

/// An operator of ATen with the axes that it reduces.
class OnnxReduction {
public:
    explicit OnnxReduction(OnnxCall& call)
        : m_call(call), m_axes(call.integersIn("axes", 1)), m_keepsAxes(call.flag("keepdims", true)) {
        if (!call.flag("noop_with_empty_axes") && m_axes.empty()) {
            m_axes = firstAxes(call.input().dim());
        }
        for (std::int64_t& axis : m_axes) {
            axis = call.axis(axis, call.input().dim());
        }
        std::ranges::sort(m_axes, std::greater());
    }

    at::Tensor by(const char* op, const at::Tensor& tensor) const {
        return m_axes.empty() ? tensor : m_call.aten(op, {tensor, m_axes, m_keepsAxes});
    }

    at::Tensor sum(const at::Tensor& tensor) const { return by("sum.dim_IntList", tensor); }

    at::Tensor length() const {
        return m_axes.empty() ? m_call.aten("abs", {m_call.input()})
                              : m_call.aten("linalg_vector_norm", {m_call.input(), 2, m_axes, m_keepsAxes});
    }

    at::Tensor product() const {
        at::Tensor result = m_call.input();
        for (const std::int64_t axis : m_axes) {
            result = m_call.aten("prod.dim_int", {result, axis, m_keepsAxes});
        }
        return result;
    }

private:
    const OnnxCall& m_call;
    Shape m_axes; ///< the last first
    bool m_keepsAxes;
};

at::Tensor placeOfExtreme(OnnxCall& call, const char* op) {
    const std::int64_t axis = call.integer("axis", 0);
    const bool keepsAxis = call.flag("keepdims", true);
    if (!call.flag("select_last_index")) {
        return call.aten(op, {call.input(), axis, keepsAxis});
    }
    const at::Tensor fromEnd =
        call.aten(op, {call.aten("flip", {call.input(), Shape{axis}}), axis, keepsAxis});
    return call.aten("rsub.Scalar", {fromEnd, call.input().size(axis) - 1});
}

/// By a stable sort, since of equal values the first must win.
std::vector<at::Tensor> onnxTopK(OnnxCall& call) {
    call.ignore({"sorted"});
    const std::int64_t count = call.integersIn("k", 1).at(0);
    const std::int64_t axis = call.integer("axis", -1);
    const at::Tensor order =
        call.aten("argsort.stable", {call.input(), true, axis, call.flag("largest", true)});
    const at::Tensor places = call.aten("narrow", {order, axis, 0, count});
    return {call.aten("gather", {call.input(), axis, places}), places};
}

at::Tensor onnxCumSum(OnnxCall& call) {
    const Shape axis{call.integersAt(1).at(0)};
    const bool isReversed = call.flag("reverse");
    const at::Tensor terms = isReversed ? call.aten("flip", {call.input(), axis}) : call.input();
    at::Tensor sums = call.aten("cumsum", {terms, axis.front()});
    if (call.flag("exclusive")) {
        sums = call.aten("sub.Tensor", {sums, terms});
    }
    return isReversed ? call.aten("flip", {sums, axis}) : sums;
}

} // namespace

void addOnnxReductions(OnnxOperators& operators) {
    auto& table = operators.single;
    for (const auto& reduction : {std::pair("ReduceLogSumExp", "logsumexp"), std::pair("ReduceMax", "amax"),
                                  std::pair("ReduceMean", "mean.dim"), std::pair("ReduceMin", "amin"),
                                  std::pair("ReduceSum", "sum.dim_IntList")}) {
        table[reduction.first] = [op = reduction.second](OnnxCall& call) {
            return OnnxReduction(call).by(op, call.input());
        };
    }
    table["ArgMax"] = [](OnnxCall& call) { return placeOfExtreme(call, "argmax"); };
    table["ArgMin"] = [](OnnxCall& call) { return placeOfExtreme(call, "argmin"); };
    table["CumSum"] = onnxCumSum;
    table["ReduceL1"] = [](OnnxCall& call) {
        return OnnxReduction(call).sum(call.aten("abs", {call.input()}));
    };
    table["ReduceL2"] = [](OnnxCall& call) { return OnnxReduction(call).length(); };
    table["ReduceLogSum"] = [](OnnxCall& call) {
        return call.aten("log", {OnnxReduction(call).sum(call.input())});
    };
    table["ReduceProd"] = [](OnnxCall& call) { return OnnxReduction(call).product(); };
    table["ReduceSumSquare"] = [](OnnxCall& call) {
        return OnnxReduction(call).sum(call.aten("square", {call.input()}));
    };
    operators.several["TopK"] = onnxTopK;
}

} // namespace loupe
