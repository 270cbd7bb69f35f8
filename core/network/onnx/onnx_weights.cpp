#include "core/network/onnx/onnx_weights.h"

#include "core/base/lists.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"

#include <algorithm>

namespace loupe {
namespace {

/// A value that is made of more is a table that some script has built.
constexpr std::size_t kMostOrigins = 64;

bool hasTypeAmong(std::string_view type, std::string_view types) {
    return isOneOf(type.substr(type.rfind('.') + 1), types);
}

/// Exporters number what they have computed or folded, and keep the names of parameters.
bool isNamedAsConstant(const std::string& name) {
    static const NameFilter kConstant(
        R"((?i)^(val|const|scalar_tensor|_?tensor_constant|lifted_tensor|_to_copy|unsqueeze|view|expand|full|arange|add|mul|div|cat|stack|where|masked_fill|sigmoid|zeros|ones|new_zeros|new_ones|repeat|tile)(_|\d|$))"
        R"(|constant|(^|[._/])(mean|std|var|variance|anchors?|anchor_grid|grid|strides?|mask|inv_freq|cos|sin|pe|filt|coords_table|running_\w+)(_cached)?(_\d+|:0)?$)"
        R"(|/(sub/y|truediv|Sqrt|mul/[xy]|add/y))");
    return kConstant.matches(name);
}

} // namespace

OnnxWeights::OnnxWeights(const OnnxGraph& graph) {
    for (const auto& [name, tensor] : graph.initializers) {
        // ONNX Runtime's quantiser multiplies a layer's sums by these, in a node like any other.
        constexpr std::string_view kScale = "_scale";
        if (name.ends_with(kScale) &&
            graph.initializers.contains(name.substr(0, name.size() - kScale.size()) + "_quantized")) {
            continue;
        }
        addConstant(name, tensor, true);
        m_hasInitializers = m_hasInitializers || isFloating(*tensor);
    }
}

void OnnxWeights::addConstant(const std::string& name, const SharedTensor& tensor, bool isInitializer) {
    m_origins[name] = {static_cast<int>(m_constants.size())};
    m_constants.push_back({name, tensor, isInitializer, isFloating(*tensor)});
}

OnnxWeights::Use OnnxWeights::useOf(const OnnxNode& node, std::size_t input) {
    const std::string& type = node.type;
    if (type == "BatchNormalization" && input > 2) {
        return Use::Statistic;
    }
    if (hasTypeAmong(type, "QLinearConv QLinearMatMul QGemm")) { // the others are scales and zero points
        return input == 3 || input == (type.ends_with("QGemm") ? 6 : 8) ? Use::Weight : Use::Setting;
    }
    if (hasTypeAmong(type,
                     "ConvInteger MatMulInteger MatMulNBits DynamicQuantizeMatMul MatMulIntegerToFloat")) {
        return input < 2 ? Use::Weight : Use::Setting;
    }
    if (type == "InstanceNormalization") { // a group norm is spelt as one, with ones and zeros
        return Use::Operand;
    }
    if (type == "Gather" && input == 0) {
        return Use::Table;
    }
    if (contains(type, "Norm") ||
        hasTypeAmong(type, "Conv ConvTranspose FusedConv Gemm FusedGemm MatMul FusedMatMul Einsum PRelu") ||
        (hasTypeAmong(type, "LSTM GRU RNN") && input < 4)) {
        return Use::Weight;
    }
    const bool takesSettings =
        hasTypeAmong(type, "Reshape Expand Resize Upsample Slice Pad Clip Tile Split Squeeze Unsqueeze "
                           "Gather TopK Dropout QuantizeLinear DequantizeLinear CastLike Pow LSTM GRU RNN") ||
        type.starts_with("Reduce");
    return (takesSettings && input > 0) ||
                   hasTypeAmong(type, "Shape Size ConstantOfShape Range NonMaxSuppression")
               ? Use::Setting
               : Use::Operand;
}

bool OnnxWeights::isListed(const Constant& constant, Use use) {
    const StoredTensor& tensor = *constant.tensor;
    if (use == Use::Setting || tensor.elementCount() == 0) {
        return false;
    }
    const bool isNamed =
        constant.isInitializer && !isNamedAsConstant(constant.name) && !contains(constant.name, "::");
    if (tensor.elementCount() == 1 && use == Use::Operand) {
        return isFloating(tensor) && isNamed && (contains(constant.name, ".") || !tensor.shape.empty());
    }
    const bool holdsCodes = tensor.dtype != DType::Int64 && tensor.dtype != DType::Bool && use >= Use::Weight;
    return constant.isReal || holdsCodes || tensor.elementCount() > std::int64_t{kMaxRank};
}

bool OnnxWeights::isLearnt(const Constant& constant, Use use) const {
    const DType type = constant.tensor->dtype;
    if (use >= Use::Weight) { // some converters write every weight as a node
        return type != DType::Int64 && type != DType::Bool && (constant.isInitializer || !m_hasInitializers);
    }
    return use == Use::Operand && constant.isReal && constant.isInitializer &&
           !isNamedAsConstant(constant.name);
}

int OnnxWeights::tableTiedTo(const StoredTensor& matrix) const {
    constexpr std::size_t kMostTablesTried = 8;
    const auto lineOf = [](const StoredTensor& tensor, const Box& box) {
        NumberReader<double> reader;
        const std::span<double> numbers = reader.readReal(tensor, box);
        return std::vector(numbers.begin(), numbers.end());
    };
    for (const int place : std::span(m_tables).first(std::min(m_tables.size(), kMostTablesTried))) {
        const StoredTensor& table = *m_constants[place].tensor;
        if (table.shape.size() != 2 || matrix.shape != Shape{table.shape[1], table.shape[0]} ||
            !whyUnreadable(table).empty() || !whyUnreadable(matrix).empty()) {
            continue;
        }
        const std::int64_t row = table.shape[0] / 2;
        const std::int64_t length = std::min<std::int64_t>(table.shape[1], 64);
        if (lineOf(table, {{row, 0}, {1, length}}) == lineOf(matrix, {{0, row}, {length, 1}})) {
            return m_constants[place].weight;
        }
    }
    return -1;
}

void OnnxWeights::passOn(const OnnxNode& node, const std::vector<std::string>& reads) {
    if (node.type == "Constant") {
        if (!node.attributes.empty() && node.attributes.begin()->second.tensor && !node.outputs.empty()) {
            addConstant(node.outputs.front(), node.attributes.begin()->second.tensor, false);
        }
        return;
    }
    std::vector<int> origins;
    for (const std::string& name : reads) {
        const std::size_t input = std::ranges::find(node.inputs, name) - node.inputs.begin();
        if (m_origins.contains(name) && useOf(node, input) != Use::Setting && origins.size() < kMostOrigins) {
            // A number that scales a weight on its way is no weight.
            std::ranges::copy_if(m_origins.at(name), std::back_inserter(origins), [&](int constant) {
                return reads.size() == 1 || input == 0 || m_constants[constant].tensor->elementCount() > 1;
            });
        }
    }
    if (node.type.ends_with("DequantizeLinear")) {
        std::ranges::for_each(origins, [&](int constant) { m_constants[constant].isReal = true; });
    }
    for (const std::string& name : node.outputs) {
        m_origins[name] = origins;
    }
}

bool OnnxWeights::isWeight(const OnnxNode& node, std::size_t input) const {
    const auto origins = m_origins.find(node.inputs[input]);
    return origins != m_origins.end() && std::ranges::any_of(origins->second, [&](int constant) {
               return isListed(m_constants[constant], useOf(node, input));
           });
}

void OnnxWeights::take(const std::string& value, Use use, std::vector<int>& weights) {
    const auto origins = m_origins.find(value);
    if (origins == m_origins.end()) {
        return;
    }
    for (const int place : origins->second) {
        Constant& constant = m_constants[place];
        if (!isListed(constant, use)) {
            continue;
        }
        if (constant.weight < 0) {
            constant.weight = use == Use::Weight ? tableTiedTo(*constant.tensor) : -1;
        }
        if (constant.weight < 0) {
            constant.weight = static_cast<int>(m_weights.size());
            m_weights.push_back({constant.name, constant.tensor->shape, false});
            if (use == Use::Table) {
                m_tables.push_back(place);
            }
        }
        m_weights[constant.weight].isLearnt |= isLearnt(constant, use);
        if (std::ranges::count(weights, constant.weight) == 0) {
            weights.push_back(constant.weight);
        }
    }
}

void OnnxWeights::takeInner(const OnnxGraph& graph, std::vector<int>& weights) {
    for (const auto& [name, tensor] : graph.initializers) {
        addConstant(name, tensor, true);
    }
    for (const OnnxNode& node : graph.nodes) {
        if (node.type == "Constant") {
            passOn(node, {});
        }
        append(weights, readBy(node));
    }
}

std::vector<int> OnnxWeights::readBy(const OnnxNode& node) {
    std::vector<int> weights;
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
        take(node.inputs[input], useOf(node, input), weights);
    }
    for (const auto& [name, attribute] : node.attributes) {
        if (attribute.graph) {
            takeInner(*attribute.graph, weights);
        }
    }
    return weights;
}

} // namespace loupe
