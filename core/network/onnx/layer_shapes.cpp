#include "core/network/onnx/layer_shapes.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/network/einsum.h"
#include "core/protocol/outline.h"

#include <span>

namespace loupe {
namespace {

constexpr std::string_view kConvolutionTypes = "Conv ConvInteger QLinearConv FusedConv DeformConv";
constexpr std::string_view kProductTypes = "Gemm FusedGemm QGemm MatMul FusedMatMul MatMulInteger "
                                           "QLinearMatMul DynamicQuantizeMatMul MatMulIntegerToFloat";

/// A quantised operator has a scale and a zero point after each operand.
std::size_t secondOperandOf(const ShapeCall& call) {
    return contains(call.node().type, "QLinear") || call.node().type.ends_with("QGemm") ? 3 : 1;
}

Shape spatialPart(const Shape& shape) {
    expect(shape.size() > 2);
    return {shape.begin() + 2, shape.end()};
}

/// One axis of a convolution or a pool.
struct WindowAxis {
    std::int64_t size;
    std::int64_t reach; ///< of the dilated kernel
    std::int64_t stride;
    std::int64_t before;
    std::int64_t after;
};

std::vector<WindowAxis> windowAxes(const ShapeCall& call, const Shape& kernel) {
    const Shape sizes = spatialPart(call.shape());
    const Shape strides = call.integers("strides", Shape(sizes.size(), 1));
    const Shape dilations = call.integers("dilations", Shape(sizes.size(), 1));
    const Shape pads = call.integers("pads", Shape(2 * sizes.size(), 0));
    std::vector<WindowAxis> axes;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        for (const std::int64_t number : {sizes[axis], kernel.at(axis), strides.at(axis), dilations.at(axis),
                                          pads.at(axis), pads.at(axis + sizes.size())}) {
            expect(number >= 0 && number < std::numeric_limits<int>::max());
        }
        expect(strides[axis] > 0);
        axes.push_back({sizes[axis], (kernel[axis] - 1) * dilations[axis] + 1, strides[axis], pads[axis],
                        pads[axis + sizes.size()]});
    }
    return axes;
}

Shape slidShape(const ShapeCall& call, std::int64_t channels, const Shape& kernel) {
    Shape shape{call.shape()[0], channels};
    const std::string padding = call.text("auto_pad");
    const bool roundsUp = call.integer("ceil_mode", 0) != 0 && padding != "VALID";
    for (const auto& [size, reach, stride, before, after] : windowAxes(call, kernel)) {
        if (padding.starts_with("SAME")) {
            shape.push_back((size + stride - 1) / stride);
            continue;
        }
        const std::int64_t room = size + before + after - reach + (roundsUp ? stride - 1 : 0);
        expect(room >= 0);
        const std::int64_t steps = room / stride;
        shape.push_back(roundsUp && steps * stride >= size + before ? steps : steps + 1);
    }
    return shape;
}

KnownValue convolvedValue(const ShapeCall& call) {
    const Shape& weights = call.shape(secondOperandOf(call));
    const Shape kernel = spatialPart(weights);
    expect(call.shape().size() == weights.size() &&
           call.shape()[1] == checkedProduct(weights[1], call.integer("group", 1)));
    return {slidShape(call, weights[0], kernel)};
}

KnownValue spreadValue(const ShapeCall& call) {
    const std::vector<WindowAxis> axes = windowAxes(call, spatialPart(call.shape(1)));
    const Shape extra = call.integers("output_padding", Shape(axes.size(), 0));
    Shape sizes;
    for (const auto& [size, reach, stride, before, after] : axes) {
        sizes.push_back(call.text("auto_pad").starts_with("SAME")
                            ? size * stride
                            : checkedSum(checkedSum((size - 1) * stride - before - after, reach),
                                         extra.at(sizes.size())));
    }
    sizes = call.integers("output_shape", sizes);
    expect(sizes.size() >= axes.size());
    Shape shape{call.shape()[0], checkedProduct(call.shape(1)[1], call.integer("group", 1))};
    append(shape, std::span(sizes).last(axes.size()));
    return {shape};
}

KnownValue multipliedValue(const ShapeCall& call) {
    Shape left = call.shape(0);
    Shape right = call.shape(secondOperandOf(call));
    expect(!left.empty() && !right.empty());
    expect(left.end()[left.size() > 1 && call.integer("transA", 0) != 0 ? -2 : -1] ==
           right.end()[right.size() > 1 && call.integer("transB", 0) == 0 ? -2 : -1]);
    Shape ends;
    if (left.size() > 1) {
        ends.push_back(left.end()[call.integer("transA", 0) != 0 ? -1 : -2]);
    }
    if (right.size() > 1) {
        ends.push_back(right.end()[call.integer("transB", 0) != 0 ? -2 : -1]);
    }
    left.resize(left.size() - std::min<std::size_t>(left.size(), 2));
    right.resize(right.size() - std::min<std::size_t>(right.size(), 2));
    Shape shape = broadcastShape(left, right);
    append(shape, ends);
    return {shape};
}

std::vector<Shape> operandShapes(const ShapeCall& call) {
    std::vector<Shape> shapes;
    for (std::size_t place = 0; place < call.inputCount(); ++place) {
        shapes.push_back(call.shape(place));
    }
    return shapes;
}

KnownValue attendedValue(const ShapeCall& call) {
    Shape shape = call.shape();
    expect(call.node().type == "Attention" && shape.size() >= 3 && call.shape(2).size() == shape.size());
    shape.back() = call.shape(2).back();
    if (shape.size() == 3) {
        expect(call.integer("kv_num_heads", 0) > 0);
        shape.back() =
            checkedProduct(shape.back() / call.integer("kv_num_heads", 0), call.integer("q_num_heads", 0));
    }
    return {shape};
}

KnownValues recurrentValues(const ShapeCall& call) {
    const Shape& input = call.shape();
    const Shape& recurrent = call.shape(2);
    expect(input.size() == 3 && recurrent.size() == 3 && call.integer("layout", 0) == 0);
    const Shape state{recurrent[0], input[1], recurrent[2]};
    return {{Shape{input[0], recurrent[0], input[1], recurrent[2]}}, {state}, {state}};
}

KnownValue withLastSize(const ShapeCall& call, std::int64_t size) {
    Shape shape = call.shape();
    shape.at(shape.size() - 1) = size;
    return {shape};
}

using MacsRule = std::int64_t (*)(const ShapeCall&, const Shape& output);

std::int64_t afterFirstAxis(const Shape& shape) {
    expect(!shape.empty());
    return elementCount({shape.begin() + 1, shape.end()});
}

MacsRule macsRuleOf(std::string_view type) {
    const auto isAmong = [name = type.substr(type.rfind('.') + 1)](std::string_view names) {
        return isOneOf(name, names);
    };
    if (isAmong(kConvolutionTypes)) {
        return [](const ShapeCall& call, const Shape& output) {
            expect(convolvedValue(call).shape == output);
            return checkedProduct(elementCount(output), afterFirstAxis(call.shape(secondOperandOf(call))));
        };
    }
    if (isAmong("ConvTranspose")) {
        return [](const ShapeCall& call, const Shape&) {
            return checkedProduct(elementCount(call.shape()), afterFirstAxis(call.shape(1)));
        };
    }
    if (isAmong(kProductTypes) || isAmong("MatMulNBits")) {
        return [](const ShapeCall& call, const Shape& output) {
            expect(call.node().type.ends_with("NBits") || multipliedValue(call).shape == output);
            const Shape& left = call.shape();
            return checkedProduct(elementCount(output),
                                  left.at(left.size() - (call.integer("transA", 0) != 0 ? 2 : 1)));
        };
    }
    if (isAmong("Einsum")) {
        return [](const ShapeCall& call, const Shape&) {
            return einsumOf(call.text("equation"), operandShapes(call)).value().macs;
        };
    }
    if (isAmong("LSTM GRU RNN")) {
        return [](const ShapeCall& call, const Shape&) {
            return checkedProduct(elementCount({call.shape().at(0), call.shape().at(1)}),
                                  checkedSum(elementCount(call.shape(1)), elementCount(call.shape(2))));
        };
    }
    if (contains(type, "Attention")) {
        return [](const ShapeCall& call, const Shape& output) {
            expect(call.node().type == "Attention");
            const auto stepsOf = [&](std::size_t place) {
                return call.shape(place).at(call.shape(place).size() - 2);
            };
            return checkedProduct(checkedSum(stepsOf(1), call.has(4) ? stepsOf(4) : 0),
                                  checkedSum(elementCount(call.shape()), elementCount(output)));
        };
    }
    return nullptr;
}

} // namespace

void addLayerShapes(ShapeRules& rules) {
    rules.addOne(kConvolutionTypes, convolvedValue);
    rules.addOne("ConvTranspose", spreadValue);
    rules.add("MaxPool AveragePool LpPool", [](const ShapeCall& call) {
        return KnownValues(2, {slidShape(call, call.shape().at(1), call.integers("kernel_shape", {}))});
    });
    rules.addOne("GlobalAveragePool GlobalMaxPool GlobalLpPool", [](const ShapeCall& call) {
        Shape shape{call.shape().at(0), call.shape().at(1)};
        shape.resize(call.shape().size(), 1);
        return KnownValue{shape};
    });
    rules.addOne("GridSample", [](const ShapeCall& call) {
        Shape shape{call.shape().at(0), call.shape().at(1)};
        expect(call.shape(1).size() > 2);
        shape.insert(shape.end(), call.shape(1).begin() + 1, call.shape(1).end() - 1);
        return KnownValue{shape};
    });
    rules.addOne(kProductTypes, multipliedValue);
    rules.addOne("MatMulNBits",
                 [](const ShapeCall& call) { return withLastSize(call, call.integer("N", -1)); });
    rules.addOne("Einsum", [](const ShapeCall& call) {
        return KnownValue{einsumOf(call.text("equation"), operandShapes(call)).value().shape};
    });
    rules.addOne("Attention", attendedValue);
    rules.add("LSTM GRU RNN", recurrentValues);
}

std::optional<std::int64_t> onnxMacs(const ShapeCall& call, const KnownValue& output) {
    const MacsRule rule = macsRuleOf(call.node().type);
    if (rule == nullptr) {
        return std::nullopt;
    }
    try {
        return output.hasWholeShape() ? rule(call, *output.shape) : kUnknownSize;
    } catch (const std::exception&) {
        return kUnknownSize;
    }
}

} // namespace loupe
