#include "core/base/text.h"
#include "core/engine/importers/onnx/onnx_operators.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <numeric>

namespace loupe {
namespace {

at::Tensor sliceBackwards(const OnnxCall& call, const at::Tensor& tensor, std::int64_t axis,
                          std::int64_t start, std::int64_t end, std::int64_t step) {
    const std::int64_t length = tensor.size(axis);
    const auto within = [&](std::int64_t place, std::int64_t least) {
        return std::max(std::min(place < 0 ? place + length : place, length - 1), least);
    };
    return call.aten("slice.Tensor",
                     {call.aten("flip", {tensor, Shape{axis}}), axis, length - 1 - within(start, 0),
                      length - 1 - within(end, -1), -std::max(step, -kLongestOnnxAxis)});
}

at::Tensor onnxSlice(OnnxCall& call) {
    const Shape starts = call.integersIn("starts", 1);
    const Shape ends = call.integersIn("ends", 2);
    Shape axes = call.integersIn("axes", 3);
    if (axes.empty()) {
        axes = firstAxes(starts.size());
    }
    const Shape steps = call.hasInput(4) ? call.integersAt(4) : Shape(starts.size(), 1);
    if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
        throw call.invalid("its starts, ends, axes and steps differ in number");
    }
    at::Tensor result = call.input();
    for (std::size_t each = 0; each < axes.size(); ++each) {
        const std::int64_t step = std::min(steps[each], kLongestOnnxAxis);
        result = step < 0 ? sliceBackwards(call, result, axes[each], starts[each], ends[each], step)
                          : call.aten("slice.Tensor", {result, axes[each], starts[each], ends[each], step});
    }
    return result;
}

/// As int64, with the negative ones counted from the end.
at::Tensor placesAlong(const OnnxCall& call, std::int64_t axis) {
    const at::Tensor places = call.aten("to.dtype", {call.input(1), at::kLong});
    const at::Tensor isNegative = call.aten("lt.Scalar", {places, 0});
    return call.aten("add.Tensor", {places, isNegative, call.input().size(axis)});
}

at::Tensor onnxGather(OnnxCall& call) {
    const std::int64_t axis = call.axis(call.integer("axis", 0), call.input().dim());
    const at::Tensor& places = call.input(1);
    if (places.dim() == 0 && call.isConstant(places)) {
        return call.aten("select.int", {call.input(), axis, call.integersAt(1).front()});
    }
    Shape shape = call.input().sizes().vec();
    shape.insert(shape.erase(shape.begin() + axis), places.sizes().begin(), places.sizes().end());
    const at::Tensor listed = call.aten("flatten.using_ints", {placesAlong(call, axis)});
    return call.reshape(call.aten("index_select", {call.input(), axis, listed}), shape);
}

at::Tensor onnxGatherElements(OnnxCall& call) {
    const std::int64_t axis = call.integer("axis", 0);
    return call.aten("gather", {call.input(), axis, placesAlong(call, axis)});
}

/// The last axis of the second input runs over the first input's axes, after those that both share.
c10::List<std::optional<at::Tensor>> placesByAxis(const OnnxCall& call, std::int64_t sharedAxes) {
    const at::Tensor places = call.aten("to.dtype", {call.input(1), at::kLong});
    if (sharedAxes < 0 || sharedAxes >= places.dim() || sharedAxes + places.size(-1) > call.input().dim()) {
        throw call.invalid("its indices do not suit its input");
    }
    c10::List<std::optional<at::Tensor>> byAxis;
    for (std::int64_t axis = 0; axis < sharedAxes; ++axis) {
        Shape alongAxis(places.dim() - 1, 1);
        alongAxis[axis] = places.size(axis);
        byAxis.push_back(call.constant(at::arange(places.size(axis)).reshape(alongAxis)));
    }
    for (std::int64_t axis = 0; axis < places.size(-1); ++axis) {
        byAxis.push_back(call.aten("select.int", {places, -1, axis}));
    }
    return byAxis;
}

at::Tensor onnxScatterND(OnnxCall& call) {
    const std::string reduction = call.text("reduction", "none");
    if (reduction != "none" && reduction != "add") {
        throw call.unsupported("with the reduction " + inQuotes(reduction));
    }
    return call.aten("index_put", {call.input(), placesByAxis(call, 0), call.input(2), reduction == "add"});
}

at::Tensor onnxScatterElements(OnnxCall& call) {
    const std::map<std::string, std::string> reductions{
        {"add", "sum"}, {"mul", "prod"}, {"max", "amax"}, {"min", "amin"}};
    const std::string reduction = call.text("reduction", "none");
    const std::int64_t axis = call.integer("axis", 0);
    if (reduction == "none") {
        return call.aten("scatter.src", {call.input(), axis, placesAlong(call, axis), call.input(2)});
    }
    if (!reductions.contains(reduction)) {
        throw call.unsupported("with the reduction " + inQuotes(reduction));
    }
    return call.aten("scatter_reduce.two",
                     {call.input(), axis, placesAlong(call, axis), call.input(2), reductions.at(reduction)});
}

/// Where a place outside an axis takes its value from.
std::int64_t sourceOfPadding(const std::string& mode, std::int64_t place, std::int64_t length) {
    if (mode == "edge" || length == 1) {
        return std::clamp<std::int64_t>(place, 0, length - 1);
    }
    const std::int64_t period = mode == "wrap" ? length : 2 * (length - 1);
    const std::int64_t inPeriod = (place % period + period) % period;
    return inPeriod < length ? inPeriod : period - inPeriod;
}

/// For every axis.
Shape statedPads(OnnxCall& call) {
    const std::int64_t rank = call.input().dim();
    const Shape stated = call.integersIn("pads", 1);
    const Shape axes = call.hasInput(3) ? call.integersAt(3) : firstAxes(rank);
    const auto isHuge = [](std::int64_t pad) { return pad < -kLongestOnnxAxis || pad > kLongestOnnxAxis; };
    if (stated.size() != 2 * axes.size() || std::ranges::any_of(stated, isHuge)) {
        throw call.invalid("its pads do not suit its input");
    }
    Shape pads(2 * rank, 0);
    for (std::size_t each = 0; each < axes.size(); ++each) {
        const std::int64_t axis = call.axis(axes[each], rank);
        pads[axis] = stated[each];
        pads[rank + axis] = stated[axes.size() + each];
    }
    return pads;
}

at::Tensor onnxPad(OnnxCall& call) {
    const Shape pads = statedPads(call);
    const std::string mode = call.text("mode", "constant");
    const bool hasValue = call.hasInput(2) && call.input(2).numel() > 0;
    const double value = hasValue ? call.realsAt(2).front() : call.real("value", 0);
    if (mode == "constant") {
        return padWithConstant(call, call.input(), pads, value);
    }
    if ((mode != "edge" && mode != "reflect" && mode != "wrap") || call.input().numel() == 0) {
        throw call.unsupported("with the mode " + inQuotes(mode));
    }
    at::Tensor result = call.input();
    for (std::int64_t axis = 0; axis < result.dim(); ++axis) {
        const std::int64_t before = pads[axis];
        const std::int64_t after = pads[result.dim() + axis];
        if (before == 0 && after == 0) {
            continue;
        }
        if (result.size(axis) > kLongestOnnxAxis) {
            throw call.invalid("its input is too long to pad");
        }
        // A negative pad crops, and the padding repeats what is left.
        const std::int64_t first = std::max<std::int64_t>(-before, 0);
        const std::int64_t kept = result.size(axis) - first + std::min<std::int64_t>(after, 0);
        if (kept < 1) {
            throw call.invalid("it crops all that it should repeat");
        }
        Shape sources;
        for (std::int64_t place = -before; place < result.size(axis) + after; ++place) {
            sources.push_back(first + sourceOfPadding(mode, place - first, kept));
        }
        result = selectPlaces(call, result, axis, sources);
    }
    return result;
}

at::Tensor onnxNonZero(OnnxCall& call) {
    if (!call.isConstant(call.input())) {
        throw call.unsupported("on values that the picture decides",
                               "Export the model without the steps that filter its results.");
    }
    return call.input().nonzero().t();
}

} // namespace

Shape firstAxes(std::size_t count) {
    Shape axes(count);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

at::Tensor padWithConstant(const OnnxCall& call, const at::Tensor& tensor, const Shape& pads, double value) {
    Shape lastAxisFirst;
    for (std::int64_t axis = tensor.dim() - 1; axis >= 0; --axis) {
        const std::int64_t before = pads.at(axis);
        const std::int64_t after = pads.at(tensor.dim() + axis);
        if (std::min(before, after) < -tensor.size(axis)) {
            throw call.unsupported("to crop more than there is");
        }
        lastAxisFirst.insert(lastAxisFirst.end(), {before, after});
    }
    while (!lastAxisFirst.empty() && lastAxisFirst.back() == 0 && lastAxisFirst.end()[-2] == 0) {
        lastAxisFirst.resize(lastAxisFirst.size() - 2);
    }
    return lastAxisFirst.empty() ? tensor : call.aten("constant_pad_nd", {tensor, lastAxisFirst, value});
}

at::Tensor selectPlaces(const OnnxCall& call, const at::Tensor& tensor, std::int64_t axis,
                        const Shape& places) {
    return call.aten("index_select", {tensor, axis, call.constant(at::tensor(places, at::kLong))});
}

void addOnnxIndexing(OnnxOperators& operators) {
    auto& table = operators.single;
    table["Gather"] = onnxGather;
    table["GatherElements"] = onnxGatherElements;
    table["GatherND"] = [](OnnxCall& call) {
        return call.aten("index.Tensor", {call.input(), placesByAxis(call, call.integer("batch_dims", 0))});
    };
    table["NonZero"] = onnxNonZero;
    table["Pad"] = onnxPad;
    table["Scatter"] = table["ScatterElements"] = onnxScatterElements;
    table["ScatterND"] = onnxScatterND;
    table["Slice"] = onnxSlice;
    table["Trilu"] = [](OnnxCall& call) {
        const std::int64_t diagonal = call.hasInput(1) ? call.integersAt(1).at(0) : 0;
        return call.aten(call.flag("upper", true) ? "triu" : "tril",
                         {call.input(), std::clamp(diagonal, -kLongestOnnxAxis, kLongestOnnxAxis)});
    };
}

} // namespace loupe
