#include "core/base/text.h"
#include "core/checkpoint/formats/onnx_tensors.h"
#include "core/engine/importers/onnx/onnx_operators.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

/// Their names in ATen are the same in lower case.
constexpr std::string_view kPlainOnnxFunctions =
    "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor HardSwish IsNaN Log Mish Neg "
    "Reciprocal Relu Round Sigmoid Sign Sin Sinh Softplus Sqrt Tan Tanh";

/// These take any number of inputs, or two.
constexpr auto kOnnxFolds =
    std::to_array<std::pair<const char*, const char*>>({{"Add", "add.Tensor"},
                                                        {"And", "logical_and"},
                                                        {"Equal", "eq.Tensor"},
                                                        {"Greater", "gt.Tensor"},
                                                        {"GreaterOrEqual", "ge.Tensor"},
                                                        {"Less", "lt.Tensor"},
                                                        {"LessOrEqual", "le.Tensor"},
                                                        {"Max", "maximum"},
                                                        {"Min", "minimum"},
                                                        {"Mul", "mul.Tensor"},
                                                        {"Or", "logical_or"},
                                                        {"Sub", "sub.Tensor"},
                                                        {"Sum", "add.Tensor"},
                                                        {"Xor", "logical_xor"}});

at::Tensor foldInputs(const OnnxCall& call, const char* op) {
    at::Tensor result = call.input();
    for (std::size_t place = 1; place < call.inputCount(); ++place) {
        result = call.aten(op, {result, call.input(place)});
    }
    return result;
}

at::Tensor castTo(const OnnxCall& call, const at::Tensor& tensor, at::ScalarType type) {
    return tensor.scalar_type() == type ? tensor : call.aten("to.dtype", {tensor, type});
}

at::Tensor onnxCast(OnnxCall& call) {
    call.ignore({"saturate", "round_mode"}); // of 8-bit floats
    const std::map<DType, at::ScalarType> types{{DType::Float16, at::kFloat}, {DType::BFloat16, at::kFloat},
                                                {DType::Float32, at::kFloat}, {DType::Float64, at::kFloat},
                                                {DType::Bool, at::kBool},     {DType::UInt8, at::kByte},
                                                {DType::Int8, at::kChar},     {DType::Int16, at::kShort},
                                                {DType::Int32, at::kInt},     {DType::Int64, at::kLong}};
    const std::optional<DType> wanted = onnxDType(call.integer("to"));
    if (!wanted || !types.contains(*wanted)) {
        throw call.unsupported(fmt::format("with the type {}", call.integer("to")));
    }
    return castTo(call, call.input(), types.at(*wanted));
}

at::Tensor onnxDivide(OnnxCall& call) {
    if (call.input().is_floating_point()) {
        return call.aten("div.Tensor", {call.input(), call.input(1)});
    }
    return call.aten("div.Tensor_mode", {call.input(), call.input(1), "trunc"});
}

at::Tensor onnxPower(OnnxCall& call) {
    const at::Tensor& exponent = call.input(1);
    // Only with a plain number does ATen square by multiplying.
    const at::Tensor power = call.isConstant(exponent) && exponent.dim() == 0
                                 ? call.aten("pow.Tensor_Scalar", {call.input(), exponent.item()})
                                 : call.aten("pow.Tensor_Tensor", {call.input(), exponent});
    return castTo(call, power, call.input().scalar_type());
}

at::Tensor onnxClip(OnnxCall& call) {
    const auto isFixed = [&](std::size_t place) {
        return !call.hasInput(place) || call.isConstant(call.input(place));
    };
    if (isFixed(1) && isFixed(2) && call.input().is_floating_point()) {
        const double least = call.hasInput(1) ? call.realsAt(1).at(0) : call.real("min", -INFINITY);
        const double most = call.hasInput(2) ? call.realsAt(2).at(0) : call.real("max", INFINITY);
        // As ReLU6 does, it passes no gradient at its bounds.
        return call.aten(least < most ? "hardtanh" : "clamp", {call.input(), least, most});
    }
    if (!call.hasInput(1) && !call.hasInput(2)) {
        return call.input();
    }
    return call.aten("clamp.Tensor", {call.input(), call.optionalInput(1), call.optionalInput(2)});
}

at::Tensor onnxHardSigmoid(OnnxCall& call) {
    const double slope = call.real("alpha", 0.2);
    const double offset = call.real("beta", 0.5);
    if (std::abs(slope - 1.0 / 6) < 1e-7 && offset == 0.5) {
        return call.aten("hardsigmoid", {call.input()});
    }
    const at::Tensor line = call.aten("add.Scalar", {call.aten("mul.Scalar", {call.input(), slope}), offset});
    return call.aten("hardtanh", {line, 0, 1});
}

at::Tensor onnxPRelu(OnnxCall& call) {
    return call.aten("where.self", {call.aten("gt.Scalar", {call.input(), 0}), call.input(),
                                    call.aten("mul.Tensor", {call.input(), call.input(1)})});
}

at::Tensor onnxIsInf(OnnxCall& call) {
    const bool findsNegative = call.flag("detect_negative", true);
    const bool findsPositive = call.flag("detect_positive", true);
    if (!findsNegative && !findsPositive) {
        return call.aten("zeros_like", {call.input(), at::kBool});
    }
    if (findsNegative && findsPositive) {
        return call.aten("isinf", {call.input()});
    }
    return call.aten(findsNegative ? "isneginf" : "isposinf", {call.input()});
}

at::Tensor onnxDropout(OnnxCall& call) {
    call.ignore({"ratio", "seed"});
    if (call.hasInput(2) && call.integersAt(2).at(0) != 0) {
        call.recorder().noteTraining();
    }
    return call.input();
}

/// Of weights. Activations would have to be rounded first, and rounding has no gradient.
at::Tensor onnxDequantize(OnnxCall& call) {
    const std::int64_t axis = call.integer("axis", 1);
    if (call.integer("block_size", 0) != 0) {
        throw call.unsupported("in blocks", "Open the model as it was before it was quantised.");
    }
    call.ignore({"output_dtype"});
    const auto alongAxis = [&](const at::Tensor& factors) {
        Shape shape(call.input().dim(), 1);
        if (factors.numel() > 1) {
            shape[call.axis(axis, call.input().dim())] = factors.numel();
        }
        return call.reshape(castTo(call, factors, at::kFloat), shape);
    };
    at::Tensor levels = castTo(call, call.input(), at::kFloat);
    if (call.hasInput(2)) {
        levels = call.aten("sub.Tensor", {levels, alongAxis(call.input(2))});
    }
    return call.aten("mul.Tensor", {levels, alongAxis(call.input(1))});
}

void addOnnxActivations(OnnxOperators& operators) {
    auto& table = operators.single;
    table["Celu"] = [](OnnxCall& call) { return call.aten("celu", {call.input(), call.real("alpha", 1)}); };
    table["Clip"] = onnxClip;
    table["Elu"] = [](OnnxCall& call) { return call.aten("elu", {call.input(), call.real("alpha", 1)}); };
    table["Gelu"] = [](OnnxCall& call) {
        return call.aten("gelu", {call.input(), call.text("approximate", "none")});
    };
    table["HardSigmoid"] = onnxHardSigmoid;
    table["LeakyRelu"] = [](OnnxCall& call) {
        return call.aten("leaky_relu", {call.input(), call.real("alpha", 0.01)});
    };
    table["PRelu"] = onnxPRelu;
    table["Selu"] = [](OnnxCall& call) {
        return call.aten("elu", {call.input(), call.real("alpha", 1.6732632), call.real("gamma", 1.050701)});
    };
    table["Softsign"] = [](OnnxCall& call) {
        const at::Tensor divisor = call.aten("add.Scalar", {call.aten("abs", {call.input()}), 1});
        return call.aten("div.Tensor", {call.input(), divisor});
    };
    table["Swish"] = [](OnnxCall& call) {
        const at::Tensor scaled = call.aten("mul.Scalar", {call.input(), call.real("alpha", 1)});
        return call.aten("mul.Tensor", {call.input(), call.aten("sigmoid", {scaled})});
    };
    table["ThresholdedRelu"] = [](OnnxCall& call) {
        return call.aten("threshold", {call.input(), call.real("alpha", 1), 0});
    };
}

} // namespace

void addOnnxElementwise(OnnxOperators& operators) {
    auto& table = operators.single;
    for (const std::string_view name : split(kPlainOnnxFunctions, " ")) {
        table[std::string(name)] = [op = lowerCase(name)](OnnxCall& call) {
            return call.aten(op, {call.input()});
        };
    }
    for (const auto& fold : kOnnxFolds) {
        table[fold.first] = [op = fold.second](OnnxCall& call) { return foldInputs(call, op); };
    }
    addOnnxActivations(operators);
    table["Cast"] = onnxCast;
    table["CastLike"] = [](OnnxCall& call) {
        call.ignore({"saturate", "round_mode"});
        return castTo(call, call.input(), call.input(1).scalar_type());
    };
    table["DequantizeLinear"] = onnxDequantize;
    table["Div"] = onnxDivide;
    table["Dropout"] = onnxDropout;
    table["Identity"] = [](OnnxCall& call) { return call.input(); };
    table["IsInf"] = onnxIsInf;
    table["Mean"] = [](OnnxCall& call) {
        return call.aten("div.Scalar",
                         {foldInputs(call, "add.Tensor"), static_cast<double>(call.inputCount())});
    };
    table["Mod"] = [](OnnxCall& call) {
        return call.aten(call.flag("fmod") ? "fmod.Tensor" : "remainder.Tensor",
                         {call.input(), call.input(1)});
    };
    table["Not"] = [](OnnxCall& call) { return call.aten("logical_not", {call.input()}); };
    table["Pow"] = onnxPower;
    table["Where"] = [](OnnxCall& call) {
        return call.aten("where.self", {call.input(), call.input(1), call.input(2)});
    };
}

} // namespace loupe
