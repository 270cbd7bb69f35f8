#include "core/base/text.h"
#include "core/checkpoint/formats/onnx_tensors.h"
#include "core/network/onnx/shape_call.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace loupe {
namespace {

// Sizes are worked out with these operators, so the numbers of small values are followed too.

using Operands = std::vector<double>;
using Formula = std::function<double(const Operands&)>;

KnownValue elementwise(const ShapeCall& call, const Formula& formula) {
    Shape shape;
    bool hasNumbers = formula != nullptr;
    for (std::size_t place = 0; place < call.inputCount(); ++place) {
        shape = broadcastShape(shape, call.shape(place));
        hasNumbers = hasNumbers && call.input(place).numbers;
    }
    const bool isInteger = call.input(call.node().type == "Where" ? 1 : 0).isInteger;
    if (!hasNumbers) {
        return {shape, std::nullopt, isInteger};
    }
    return filled(shape, isInteger, [&](const Shape& index) {
        Operands operands;
        for (std::size_t place = 0; place < call.inputCount(); ++place) {
            operands.push_back(numberAt(call.input(place), index));
        }
        return isInteger ? std::trunc(formula(operands)) : static_cast<float>(formula(operands));
    });
}

KnownValue castValue(const ShapeCall& call) {
    const std::optional<DType> type = onnxDType(call.integer("to", 0));
    KnownValue value = call.input();
    value.isInteger = type && traits(*type).kind != DTypeKind::Float;
    if (value.numbers && value.isInteger) {
        for (double& number : *value.numbers) {
            number = type == DType::Bool ? static_cast<double>(number != 0) : std::trunc(number);
        }
    }
    return value;
}

KnownValue reducedValue(const ShapeCall& call) {
    const Shape& shape = call.shape();
    const bool findsPlace = call.node().type.starts_with("Arg");
    const Shape axes = findsPlace ? Shape{call.integer("axis", 0)} : call.listed("axes", 1);
    std::vector<bool> isReduced(shape.size(), axes.empty() && call.integer("noop_with_empty_axes", 0) == 0);
    for (const std::int64_t axis : axes) {
        isReduced[axisAmong(axis, shape.size())] = true;
    }
    KnownValue value{Shape(), std::nullopt, call.input().isInteger};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (!isReduced[axis] || call.integer("keepdims", 1) != 0) {
            value.shape->push_back(isReduced[axis] ? 1 : shape[axis]);
        }
    }
    if (call.node().type == "ReduceProd" && call.input().numbers && elementCount(*value.shape) == 1) {
        value.numbers = {
            {std::accumulate(call.numbers(0).begin(), call.numbers(0).end(), 1.0, std::multiplies())}};
    }
    return value;
}

KnownValue rangeValue(const ShapeCall& call) {
    constexpr double kLongestRange = 1e12;
    const double start = call.numbers(0).at(0);
    const double step = call.numbers(2).at(0);
    const double count = std::ceil((call.numbers(1).at(0) - start) / step);
    expect(std::abs(count) < kLongestRange);
    return filled({std::max<std::int64_t>(std::llround(count), 0)}, call.input().isInteger,
                  [&](const Shape& index) { return start + static_cast<double>(index[0]) * step; });
}

KnownValue constantValue(const ShapeCall& call) {
    expect(call.node().attributes.size() == 1);
    const auto& [name, stated] = *call.node().attributes.begin();
    if (stated.tensor) {
        return KnownValue::of(*stated.tensor);
    }
    KnownValue value = KnownValue::ofIntegers(stated.integers);
    if (!contains(name, "int")) {
        value = {Shape{std::ssize(stated.reals)}, Operands(stated.reals.begin(), stated.reals.end())};
    }
    expect(stated.texts.empty());
    value.shape = name.ends_with('s') ? *value.shape : Shape();
    return value;
}

KnownValue constantOfShape(const ShapeCall& call) {
    const OnnxAttribute* stated = call.attribute("value");
    const KnownValue one = stated != nullptr && stated->tensor ? KnownValue::of(*stated->tensor)
                                                               : KnownValue{Shape(), Operands{0}};
    return filled(call.integers(0), one.isInteger, [&](const Shape&) { return one.numbers.value().at(0); });
}

KnownValue sizesOfInput(const ShapeCall& call) {
    const Shape& shape = call.shape();
    const auto bound = [&](const char* name, std::int64_t usual) {
        const std::int64_t place = call.integer(name, usual);
        return std::clamp<std::int64_t>(place < 0 ? place + std::ssize(shape) : place, 0, std::ssize(shape));
    };
    const std::int64_t start = bound("start", 0);
    return KnownValue::ofIntegers(
        {shape.begin() + start, shape.begin() + std::max(start, bound("end", std::ssize(shape)))});
}

void addFormulas(ShapeRules& rules) {
    const std::initializer_list<std::pair<std::string_view, Formula>> formulas{
        {"Add", [](const Operands& x) { return x.at(0) + x.at(1); }},
        {"Sub", [](const Operands& x) { return x.at(0) - x.at(1); }},
        {"Mul", [](const Operands& x) { return x.at(0) * x.at(1); }},
        {"Div", [](const Operands& x) { return x.at(0) / x.at(1); }},
        {"Pow", [](const Operands& x) { return std::pow(x.at(0), x.at(1)); }},
        {"Min", [](const Operands& x) { return std::ranges::min(x); }},
        {"Max", [](const Operands& x) { return std::ranges::max(x); }},
        {"Equal", [](const Operands& x) { return x.at(0) == x.at(1); }},
        {"Less", [](const Operands& x) { return x.at(0) < x.at(1); }},
        {"Greater", [](const Operands& x) { return x.at(0) > x.at(1); }},
        {"LessOrEqual", [](const Operands& x) { return x.at(0) <= x.at(1); }},
        {"GreaterOrEqual", [](const Operands& x) { return x.at(0) >= x.at(1); }},
        {"And", [](const Operands& x) { return x.at(0) != 0 && x.at(1) != 0; }},
        {"Or", [](const Operands& x) { return x.at(0) != 0 || x.at(1) != 0; }},
        {"Not", [](const Operands& x) { return x.at(0) == 0; }},
        {"Where", [](const Operands& x) { return x.at(0) != 0 ? x.at(1) : x.at(2); }},
        {"Neg", [](const Operands& x) { return -x.at(0); }},
        {"Abs", [](const Operands& x) { return std::abs(x.at(0)); }},
        {"Floor", [](const Operands& x) { return std::floor(x.at(0)); }},
        {"Ceil", [](const Operands& x) { return std::ceil(x.at(0)); }},
        {"Sqrt", [](const Operands& x) { return std::sqrt(x.at(0)); }},
        {"Sum Mean Xor PRelu BitShift BitwiseAnd BitwiseOr BitwiseXor", nullptr}};
    for (const auto& [types, formula] : formulas) {
        rules.addOne(types, [apply = formula](const ShapeCall& call) { return elementwise(call, apply); });
    }
    rules.addOne("Mod", [](const ShapeCall& call) {
        return elementwise(call, [&](const Operands& x) {
            return call.integer("fmod", 0) != 0 ? std::fmod(x.at(0), x.at(1))
                                                : x.at(0) - std::floor(x.at(0) / x.at(1)) * x.at(1);
        });
    });
}

} // namespace

void addArithmeticShapes(ShapeRules& rules) {
    addFormulas(rules);
    rules.addOne("Identity", [](const ShapeCall& call) { return call.input(); });
    rules.addOne("Cast", castValue);
    rules.addOne("Constant", constantValue);
    rules.addOne("ConstantOfShape", constantOfShape);
    rules.addOne("Range", rangeValue);
    rules.addOne("Shape", sizesOfInput);
    rules.addOne("Size", [](const ShapeCall& call) {
        return KnownValue{Shape(), Operands{static_cast<double>(elementCount(call.shape()))}, true};
    });
    rules.addOne("ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum "
                 "ReduceLogSumExp ReduceSumSquare ArgMax ArgMin",
                 reducedValue);
    rules.addOne(
        "Relu LeakyRelu Elu Selu Celu Gelu Mish Swish HardSwish HardSigmoid Sigmoid Tanh Softplus "
        "Softsign Softmax LogSoftmax Hardmax ThresholdedRelu Shrink Clip Erf Exp Log Reciprocal Round "
        "Sign Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh IsNaN IsInf BitwiseNot CumSum Trilu "
        "Dropout CastLike BatchNormalization InstanceNormalization LayerNormalization GroupNormalization "
        "RMSNormalization LpNormalization MeanVarianceNormalization LRN RotaryEmbedding ScatterND "
        "ScatterElements ReverseSequence RandomNormalLike RandomUniformLike EyeLike QuantizeLinear "
        "DequantizeLinear FastGelu BiasGelu QuickGelu SkipLayerNormalization "
        "SimplifiedLayerNormalization SkipSimplifiedLayerNormalization QLinearSigmoid QLinearLeakyRelu",
        [](const ShapeCall& call) { return KnownValue{call.input().shape}; });
    rules.add("DynamicQuantizeLinear",
              [](const ShapeCall& call) { return KnownValues{{call.input().shape}, {Shape()}, {Shape()}}; });
    rules.addOne("QLinearAdd QLinearMul", [](const ShapeCall& call) {
        return KnownValue{broadcastShape(call.shape(0), call.shape(3))};
    });
}

} // namespace loupe
