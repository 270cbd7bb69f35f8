#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/engine/importers/onnx/onnx_operators.h"

#include <ATen/ops/ones.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace loupe {
namespace {

/// How a convolution or a pool slides over its input, with one number for each spatial axis.
struct OnnxWindow {
    Shape sides; ///< of the input
    Shape kernel;
    Shape strides;
    Shape dilations;
    Shape starts; ///< the padding before,
    Shape ends;   ///< and after

    std::size_t rank() const { return sides.size(); }
    std::int64_t span(std::size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
    Shape zeros() const { return Shape(rank(), 0); }
};

Shape perSpatialAxis(const OnnxCall& call, const Shape& numbers, std::size_t count, std::int64_t least) {
    const auto isOutOfRange = [&](std::int64_t number) {
        return number < least || number > kLongestOnnxAxis;
    };
    if (numbers.size() != count || std::ranges::any_of(numbers, isOutOfRange)) {
        throw call.invalid(fmt::format("{} does not suit an input of shape {}", formatShape(numbers),
                                       formatShape(call.input().sizes().vec())));
    }
    return numbers;
}

OnnxWindow statedWindow(OnnxCall& call, const Shape& kernel) {
    if (call.input().dim() < 3 || call.input().dim() > 5) {
        throw call.invalid("its input has the shape " + formatShape(call.input().sizes().vec()));
    }
    OnnxWindow window{.sides = call.input().sizes().slice(2).vec()};
    const std::size_t rank = window.rank();
    window.kernel = perSpatialAxis(call, call.integers("kernel_shape", kernel), rank, 1);
    window.strides = perSpatialAxis(call, call.integers("strides", Shape(rank, 1)), rank, 1);
    window.dilations = perSpatialAxis(call, call.integers("dilations", Shape(rank, 1)), rank, 1);
    const Shape pads = perSpatialAxis(call, call.integers("pads", Shape(2 * rank, 0)), 2 * rank, 0);
    window.starts.assign(pads.begin(), pads.begin() + std::ssize(window.sides));
    window.ends.assign(pads.begin() + std::ssize(window.sides), pads.end());
    return window;
}

std::string automaticPadding(OnnxCall& call) {
    std::string mode = call.text("auto_pad", "NOTSET");
    if (mode != "NOTSET" && mode != "VALID" && mode != "SAME_UPPER" && mode != "SAME_LOWER") {
        throw call.unsupported("with the padding " + inQuotes(mode));
    }
    return mode;
}

void sharePadding(OnnxWindow& window, std::size_t axis, std::int64_t total, bool hasMoreAtEnd) {
    const std::int64_t half = total >> 1; // rounded down, also below zero
    window.starts[axis] = hasMoreAtEnd ? half : total - half;
    window.ends[axis] = total - window.starts[axis];
}

OnnxWindow slidingWindow(OnnxCall& call, const Shape& kernel) {
    OnnxWindow window = statedWindow(call, kernel);
    const std::string mode = automaticPadding(call);
    for (std::size_t axis = 0; mode.starts_with("SAME") && axis < window.rank(); ++axis) {
        const std::int64_t lastStart = (window.sides[axis] - 1) / window.strides[axis] * window.strides[axis];
        sharePadding(window, axis,
                     std::max<std::int64_t>(lastStart + window.span(axis) - window.sides[axis], 0),
                     mode == "SAME_UPPER");
    }
    return window;
}

at::Tensor padSpatially(const OnnxCall& call, const at::Tensor& tensor, const Shape& starts,
                        const Shape& ends, double value) {
    Shape pads{0, 0};
    append(pads, starts);
    pads.insert(pads.end(), {0, 0});
    append(pads, ends);
    return padWithConstant(call, tensor, pads, value);
}

Shape kernelOfWeights(const OnnxCall& call) {
    if (call.input(1).dim() != call.input().dim() || call.input().dim() < 3) {
        throw call.invalid(fmt::format("weights of shape {} do not suit an input of shape {}",
                                       formatShape(call.input(1).sizes().vec()),
                                       formatShape(call.input().sizes().vec())));
    }
    return call.input(1).sizes().slice(2).vec();
}

at::Tensor onnxConv(OnnxCall& call) {
    const OnnxWindow window = slidingWindow(call, kernelOfWeights(call));
    const bool isEven = window.starts == window.ends;
    return call.aten(fmt::format("conv{}d", window.rank()),
                     {isEven ? call.input() : padSpatially(call, call.input(), window.starts, window.ends, 0),
                      call.input(1), call.optionalInput(2), window.strides,
                      isEven ? window.starts : window.zeros(), window.dilations, call.integer("group", 1)});
}

at::Tensor onnxConvTranspose(OnnxCall& call) {
    OnnxWindow window = statedWindow(call, kernelOfWeights(call));
    const std::size_t rank = window.rank();
    const Shape extra = perSpatialAxis(call, call.integers("output_padding", window.zeros()), rank, 0);
    const std::string mode = automaticPadding(call);
    Shape wanted = call.integers("output_shape");
    for (std::size_t axis = wanted.size(); mode.starts_with("SAME") && axis < rank; ++axis) {
        wanted.push_back(window.sides[axis] * window.strides[axis]);
    }
    for (std::size_t axis = 0; !wanted.empty() && axis < rank; ++axis) {
        const std::int64_t whole =
            window.strides[axis] * (window.sides[axis] - 1) + extra[axis] + window.span(axis);
        const std::int64_t total = whole - perSpatialAxis(call, wanted, rank, 1)[axis];
        sharePadding(window, axis, total, mode == "SAME_UPPER");
    }
    const auto convolve = [&](const c10::IValue& bias, const Shape& padding, const Shape& outputPadding) {
        return call.aten("convolution", {call.input(), call.input(1), bias, window.strides, padding,
                                         window.dilations, true, outputPadding, call.integer("group", 1)});
    };
    if (window.starts == window.ends && std::ranges::min(window.starts) >= 0) {
        return convolve(call.optionalInput(2), window.starts, extra);
    }
    for (std::size_t axis = 0; axis < rank; ++axis) { // here padding is what is cut off
        window.starts[axis] = -window.starts[axis];
        window.ends[axis] = extra[axis] - window.ends[axis];
    }
    at::Tensor cut =
        padSpatially(call, convolve({}, window.zeros(), window.zeros()), window.starts, window.ends, 0);
    if (!call.hasInput(2)) {
        return cut;
    }
    Shape byChannel(rank + 1, 1);
    byChannel.front() = -1;
    return call.aten("add.Tensor", {cut, call.reshape(call.input(2), byChannel)});
}

/// ATen pads both ends alike, and by at most half a kernel.
bool isAtenPool(const OnnxWindow& window) {
    return window.starts == window.ends &&
           std::ranges::equal(window.starts, window.kernel,
                              [](std::int64_t pad, std::int64_t kernel) { return pad <= kernel / 2; });
}

/// The padding at the end that lets the last window fit exactly.
Shape endsOfLastWindow(const OnnxWindow& window, bool roundsUp) {
    Shape ends;
    for (std::size_t axis = 0; axis < window.rank(); ++axis) {
        const std::int64_t stride = window.strides[axis];
        const std::int64_t reach = window.starts[axis] + window.sides[axis];
        const std::int64_t room = reach + window.ends[axis] - window.span(axis);
        std::int64_t lastStart = (room + (roundsUp ? stride - 1 : 0)) / stride * stride;
        if (roundsUp && lastStart >= reach) { // no window lies in the padding alone
            lastStart -= stride;
        }
        ends.push_back(lastStart + window.span(axis) - reach);
    }
    return ends;
}

at::Tensor onnxMaxPool(OnnxCall& call) {
    call.ignore({"storage_order"}); // of the indices, which are not given
    const OnnxWindow window = slidingWindow(call, {});
    const std::string op = fmt::format("max_pool{}d", window.rank());
    const bool roundsUp = call.flag("ceil_mode");
    if (isAtenPool(window)) {
        return call.aten(
            op, {call.input(), window.kernel, window.strides, window.starts, window.dilations, roundsUp});
    }
    const double lowest = call.input().is_floating_point() ? std::numeric_limits<float>::lowest() : 0;
    const at::Tensor padded =
        padSpatially(call, call.input(), window.starts, endsOfLastWindow(window, roundsUp), lowest);
    return call.aten(op, {padded, window.kernel, window.strides, window.zeros(), window.dilations});
}

at::Tensor onnxAveragePool(OnnxCall& call) {
    const OnnxWindow window = slidingWindow(call, {});
    if (std::ranges::max(window.dilations) > 1) {
        throw call.unsupported("with dilations");
    }
    const std::string op = fmt::format("avg_pool{}d", window.rank());
    const bool roundsUp = call.flag("ceil_mode");
    const bool countsPadding = call.flag("count_include_pad");
    if (isAtenPool(window)) {
        return call.aten(
            op, {call.input(), window.kernel, window.strides, window.starts, roundsUp, countsPadding});
    }
    const Shape ends = endsOfLastWindow(window, roundsUp);
    Shape beyond;
    std::ranges::transform(ends, window.ends, std::back_inserter(beyond), std::minus());
    Shape plane{1, 1};
    append(plane, window.sides);
    const at::Tensor counted =
        padSpatially(call, call.constant(at::ones(plane)), window.starts, window.ends, countsPadding ? 1 : 0);
    const auto pool = [&](const at::Tensor& padded) {
        return call.aten(op, {padded, window.kernel, window.strides, window.zeros()});
    };
    return call.aten("div.Tensor", {pool(padSpatially(call, call.input(), window.starts, ends, 0)),
                                    pool(padSpatially(call, counted, window.zeros(), beyond, 0))});
}

at::Tensor poolGlobally(const OnnxCall& call, const char* kind) {
    const std::int64_t rank = call.input().dim() - 2;
    if (rank < 1 || rank > 3) {
        throw call.invalid("its input has the shape " + formatShape(call.input().sizes().vec()));
    }
    return call.aten(fmt::format("adaptive_{}_pool{}d", kind, rank), {call.input(), Shape(rank, 1)});
}

} // namespace

void addOnnxWindows(OnnxOperators& operators) {
    auto& table = operators.single;
    table["AveragePool"] = onnxAveragePool;
    table["Conv"] = onnxConv;
    table["ConvTranspose"] = onnxConvTranspose;
    table["GlobalAveragePool"] = [](OnnxCall& call) { return poolGlobally(call, "avg"); };
    table["GlobalMaxPool"] = [](OnnxCall& call) { return poolGlobally(call, "max"); };
    table["MaxPool"] = onnxMaxPool;
}

} // namespace loupe
