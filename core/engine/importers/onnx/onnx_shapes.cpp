#include "core/base/text.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/importers/onnx/onnx_operators.h"

#include <ATen/ExpandUtils.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <numeric>

namespace loupe {
namespace {

at::Tensor onnxConstant(OnnxCall& call) {
    if (call.node().attributes.size() != 1) {
        throw call.invalid("it does not hold one value");
    }
    const std::string& name = call.node().attributes.begin()->first;
    const OnnxAttribute& value = *call.attribute(name);
    if (value.tensor) {
        return call.constant(readForComputing(*value.tensor));
    }
    if (!name.starts_with("value_int") && !name.starts_with("value_float")) {
        throw call.unsupported("with the attribute " + inQuotes(name));
    }
    const at::Tensor list = name.starts_with("value_int") ? at::tensor(value.integers, at::kLong)
                                                          : at::tensor(value.reals, at::kFloat);
    return call.constant(name.ends_with('s') ? list : list.reshape({}));
}

at::Tensor onnxConstantOfShape(OnnxCall& call) {
    const OnnxAttribute* value = call.attribute("value");
    const at::Tensor filling =
        value != nullptr && value->tensor ? readForComputing(*value->tensor) : at::zeros({});
    return call.constant(filling.reshape({}).expand(call.integersAt(0)).contiguous());
}

at::Tensor onnxShape(OnnxCall& call) {
    const at::Tensor sizes = at::tensor(call.input().sizes(), at::kLong);
    return call.constant(sizes.slice(0, call.integer("start", 0), call.integer("end", call.input().dim())));
}

at::Tensor onnxRange(OnnxCall& call) {
    call.ignore({"stash_type"});
    const auto number = [&](std::size_t place) -> c10::IValue {
        if (call.input().is_floating_point()) {
            return call.realsAt(place).at(0);
        }
        return call.integersAt(place).at(0);
    };
    const double length = (call.realsAt(1).at(0) - call.realsAt(0).at(0)) / call.realsAt(2).at(0);
    if (length <= 0) {
        return at::zeros({0}, call.input().options());
    }
    return call.aten("arange.start_step", {number(0), number(1), number(2), call.input().scalar_type()});
}

at::Tensor onnxReshape(OnnxCall& call) {
    Shape shape = call.integersAt(1);
    const bool allowsZero = call.flag("allowzero");
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
        if (shape[axis] == 0 && !allowsZero) {
            shape[axis] = call.input().size(axis);
        }
    }
    return call.reshape(call.input(), shape);
}

at::Tensor onnxFlatten(OnnxCall& call) {
    const at::IntArrayRef sizes = call.input().sizes();
    const std::int64_t given = call.integer("axis", 1);
    const std::int64_t axis = given == std::ssize(sizes) ? given : call.axis(given, std::ssize(sizes));
    return call.reshape(call.input(),
                        {elementCount(sizes.slice(0, axis).vec()), elementCount(sizes.slice(axis).vec())});
}

at::Tensor onnxSqueeze(OnnxCall& call) {
    const Shape axes = call.integersIn("axes", 1);
    if (axes.empty()) {
        return call.aten("squeeze", {call.input()});
    }
    if (std::ranges::any_of(axes, [&](std::int64_t axis) { return call.input().size(axis) != 1; })) {
        throw call.invalid("it squeezes an axis whose size is not 1");
    }
    return call.aten("squeeze.dims", {call.input(), axes});
}

at::Tensor onnxUnsqueeze(OnnxCall& call) {
    constexpr std::int64_t kMostAxes = 64;
    Shape axes = call.integersIn("axes", 1);
    const std::int64_t rank = call.input().dim() + std::ssize(axes);
    if (rank > kMostAxes) {
        throw call.invalid("its result has too many axes");
    }
    std::ranges::transform(axes, axes.begin(), [&](std::int64_t axis) { return call.axis(axis, rank); });
    std::ranges::sort(axes);
    at::Tensor result = call.input();
    for (const std::int64_t axis : axes) {
        result = call.aten("unsqueeze", {result, axis});
    }
    return result;
}

at::Tensor onnxTranspose(OnnxCall& call) {
    Shape reversed(call.input().dim());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    return call.aten("permute", {call.input(), call.integers("perm", reversed)});
}

at::Tensor onnxConcat(OnnxCall& call) {
    return call.aten("cat", {call.allInputs(), call.integer("axis")});
}

std::vector<at::Tensor> onnxSplit(OnnxCall& call) {
    const std::int64_t axis = call.integer("axis", 0);
    const std::int64_t length = call.input().size(axis);
    const std::int64_t count = std::ssize(call.node().outputs);
    Shape lengths = call.integersIn("split", 1);
    if (call.integer("num_outputs", count) != count) {
        throw call.invalid("it has another number of outputs than it states");
    }
    for (std::int64_t part = std::ssize(lengths), left = length; part < count; ++part) {
        lengths.push_back(std::min(left, (length + count - 1) / count));
        left -= lengths.back();
    }
    std::vector<at::Tensor> parts;
    std::int64_t start = 0;
    for (const std::int64_t partLength : lengths) {
        parts.push_back(call.aten("narrow", {call.input(), axis, start, partLength}));
        start += partLength;
    }
    if (start != length) {
        throw call.invalid("its parts do not add up to its input");
    }
    return parts;
}

/// Unlike ATen's, it may name a size of 1 where the input has more.
at::Tensor onnxExpand(OnnxCall& call) {
    const Shape shape = at::infer_size(call.input().sizes(), call.integersAt(1));
    return call.input().sizes() == shape ? call.input() : call.aten("expand", {call.input(), shape});
}

std::int64_t blockSizeOf(OnnxCall& call) {
    const std::int64_t block = call.integer("blocksize");
    if (block < 1 || block > kLongestOnnxAxis || call.input().dim() != 4) {
        throw call.invalid("its block size does not suit its input");
    }
    return block;
}

at::Tensor onnxDepthToSpace(OnnxCall& call) {
    const std::int64_t block = blockSizeOf(call);
    at::Tensor channels = call.input();
    if (call.text("mode", "DCR") == "DCR") { // the place in the block counts before the channel
        const at::Tensor grouped = call.aten("unflatten.int", {channels, 1, Shape{block * block, -1}});
        channels = call.aten("flatten.using_ints", {call.aten("transpose.int", {grouped, 1, 2}), 1, 2});
    }
    return call.aten("pixel_shuffle", {channels, block});
}

at::Tensor onnxSpaceToDepth(OnnxCall& call) {
    const std::int64_t block = blockSizeOf(call);
    at::Tensor channels = call.aten("pixel_unshuffle", {call.input(), block});
    if (call.text("mode", "DCR") != "DCR") {
        return channels;
    }
    const at::Tensor grouped = call.aten("unflatten.int", {channels, 1, Shape{-1, block * block}});
    return call.aten("flatten.using_ints", {call.aten("transpose.int", {grouped, 1, 2}), 1, 2});
}

} // namespace

void addOnnxShapes(OnnxOperators& operators) {
    auto& table = operators.single;
    table["Concat"] = onnxConcat;
    table["Constant"] = onnxConstant;
    table["ConstantOfShape"] = onnxConstantOfShape;
    table["DepthToSpace"] = onnxDepthToSpace;
    table["Expand"] = onnxExpand;
    table["Flatten"] = onnxFlatten;
    table["Range"] = onnxRange;
    table["Reshape"] = onnxReshape;
    table["Shape"] = onnxShape;
    table["Size"] = [](OnnxCall& call) {
        return call.constant(at::scalar_tensor(call.input().numel(), at::kLong));
    };
    table["SpaceToDepth"] = onnxSpaceToDepth;
    table["Squeeze"] = onnxSqueeze;
    table["Tile"] = [](OnnxCall& call) { return call.aten("repeat", {call.input(), call.integersAt(1)}); };
    table["Transpose"] = onnxTranspose;
    table["Unsqueeze"] = onnxUnsqueeze;
    operators.several["Split"] = onnxSplit;
}

} // namespace loupe
