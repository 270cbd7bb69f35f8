#include "core/network/op_kinds.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <unordered_map>

namespace loupe {
namespace {

std::string_view withoutDomain(std::string_view op) {
    return op.substr(op.find_last_of(":.") + 1);
}

/// The same for "aten::batch_norm" and "BatchNorm".
std::string plainOpName(std::string_view op) {
    std::string name = lowerCase(withoutDomain(op));
    std::erase(name, '_');
    for (const std::string_view axes : {"1d", "2d", "3d"}) {
        if (name.ends_with(axes)) {
            name.resize(name.size() - axes.size());
        }
    }
    return name;
}

const std::unordered_map<std::string_view, OpKind>& kindsByName() {
    using enum OpKind;
    static const auto kKinds = [] {
        std::unordered_map<std::string_view, OpKind> kinds;
        const auto add = [&](OpKind kind, std::string_view names) {
            for (const std::string_view name : split(names, " ")) {
                kinds[name] = kind;
            }
        };
        add(Convolution, "conv convolution convtranspose convinteger qlinearconv fusedconv deformconv");
        add(Linear, "linear gemm addmm matmul mm bmm baddbmm einsum bilinear matmulinteger qlinearmatmul "
                    "fusedmatmul fusedgemm matmulnbits qgemm dynamicquantizematmul matmulintegertofloat");
        add(Embedding, "embedding distancebias embedlayernormalization");
        add(Attention, "lstm gru rnn rnntanh rnnrelu lstmcell grucell rnntanhcell rnnrelucell");
        add(Norm, "lrn localresponse lpnormalization");
        add(Activation,
            "relu relu6 leakyrelu prelu elu selu celu gelu quickgelu fastgelu biasgelu silu swish "
            "mish hardswish hardsigmoid hardtanh sigmoid logsigmoid tanh softplus softsign softmax "
            "safesoftmax logsoftmax clip clamp clampmin glu thresholdedrelu");
        add(Pooling, "resize upsample mean sum amax amin var std max min argmax argmin topk gridsample");
        add(Arithmetic,
            "add sub rsub mul div neg pow sqrt rsqrt reciprocal exp log erf abs sin cos floor ceil "
            "round mod where maskedfill equal eq ne less lt le greater gt ge lessorequal "
            "greaterorequal and or not maximum minimum cumsum isnan linalgvectornorm norm");
        add(Join, "cat concat cattobatch stack");
        add(Rearrangement,
            "reshape view unsafeview flatten unflatten squeeze unsqueeze transpose t permute expand expandas "
            "contiguous clone alias detach identity dropout cast castlike to tocopy typeas slice narrow "
            "select "
            "split splitwithsizes chunk unbind gather index indexselect pad padsame constantpadnd tile "
            "repeat "
            "roll flip quantizelinear dequantizelinear dynamicquantizelinear depthtospace spacetodepth "
            "pixelshuffle");
        return kinds;
    }();
    return kKinds;
}

/// Null if it has no learnt weight with so many axes.
const Shape* weightOfRank(const Outline& outline, const Outline::Node& node, std::size_t leastRank) {
    for (const int place : node.weights) {
        if (outline.weights[place].isLearnt && outline.weights[place].shape.size() >= leastRank) {
            return &outline.weights[place].shape;
        }
    }
    return nullptr;
}

/// "layer_norm" becomes "LayerNorm".
std::string inCamelCase(std::string_view name) {
    std::string joined;
    for (const std::string_view word : split(name, "_")) {
        if (!word.empty()) {
            joined += static_cast<char>(std::toupper(static_cast<unsigned char>(word.front())));
            joined += word.substr(1);
        }
    }
    return joined;
}

std::string nameOfOperator(const Outline::Node& node) {
    static const std::unordered_map<std::string, const char*> kSpellings{
        {"conv", "Conv"},
        {"convolution", "Conv"},
        {"convtranspose", "ConvTranspose"},
        {"relu", "ReLU"},
        {"relu6", "ReLU6"},
        {"leakyrelu", "LeakyReLU"},
        {"gelu", "GELU"},
        {"silu", "SiLU"},
        {"rmsnorm", "RMSNorm"},
        {"cat", "Concat"},
        {"matmul", "MatMul"},
        {"bmm", "MatMul"},
        {"addmm", "Linear"},
        {"constantpadnd", "Pad"},
        {"nativelayernorm", "LayerNorm"},
        {"maxpool", "MaxPool"},
        {"avgpool", "AvgPool"},
        {"adaptiveavgpool", "AdaptiveAvgPool"},
        {"lstm", "LSTM"},
        {"gru", "GRU"}};
    const std::string plain = plainOpName(node.op);
    if (!contains(node.op, "::")) { // ONNX's names stay as the file has them
        return std::string(withoutDomain(node.op));
    }
    if (kSpellings.contains(plain)) {
        return kSpellings.at(plain);
    }
    if (contains(plain, "attention")) {
        return "Attention";
    }
    return isBatchNorm(node) ? "BatchNorm" : inCamelCase(withoutDomain(node.op));
}

/// The first number of a setting such as "[2, 2]"; 1 if there is none.
std::int64_t firstOfSetting(const Outline::Node& node, std::initializer_list<std::string_view> names) {
    for (const auto& [name, value] : node.settings) {
        if (std::ranges::count(names, name) > 0) {
            return parseInteger(
                       split(std::string_view(value).substr(value.starts_with('[') ? 1 : 0), ",]").front())
                .value_or(1);
        }
    }
    return 1;
}

} // namespace

OpKind kindOf(const Outline& outline, const Outline::Node& node) {
    const std::string name = plainOpName(node.op);
    if (const auto found = kindsByName().find(name); found != kindsByName().end()) {
        if (found->second == OpKind::Linear && node.weights.empty() && node.inputs.size() > 1) {
            return OpKind::Attention;
        }
        return name == "gather" && weightOfRank(outline, node, 2) != nullptr ? OpKind::Embedding
                                                                             : found->second;
    }
    if (contains(name, "attention")) {
        return OpKind::Attention;
    }
    if (contains(name, "norm")) {
        return OpKind::Norm;
    }
    return contains(name, "pool") || name.starts_with("reduce") || name.starts_with("upsample")
               ? OpKind::Pooling
               : OpKind::Other;
}

bool isRectifier(const Outline::Node& node) {
    return isOneOf(plainOpName(node.op), "relu relu6 hardtanh clip hardswish");
}

bool isBatchNorm(const Outline::Node& node) {
    return contains(plainOpName(node.op), "batchnorm");
}

std::string titleOf(const Outline& outline, const Outline::Node& node) {
    std::string title = nameOfOperator(node);
    if (kindOf(outline, node) != OpKind::Convolution) {
        return title;
    }
    if (const Shape* kernel = weightOfRank(outline, node, 3)) {
        title += fmt::format(" {}", fmt::join(std::span(*kernel).subspan(2), "×"));
        if (const std::int64_t groups = firstOfSetting(node, {"groups", "group"}); groups > 1) {
            title += (*kernel)[1] == 1 ? ", depthwise" : fmt::format(", {} groups", groups);
        }
    }
    const std::int64_t stride = firstOfSetting(node, {"stride", "strides"});
    return stride > 1 ? fmt::format("{}, stride {}", title, stride) : title;
}

} // namespace loupe
