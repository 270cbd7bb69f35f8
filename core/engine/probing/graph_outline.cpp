#include "core/engine/probing/graph_outline.h"

#include "core/base/text.h"
#include "core/engine/graph/multiply_adds.h"
#include "core/engine/graph/weight_origins.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace loupe {
namespace {

/// None for what tells nothing of the model.
std::optional<std::string> argumentText(const std::string& name, const c10::IValue& value) {
    if (isOneOf(name, "training train momentum cudnn_enabled cudnn_enable benchmark deterministic "
                      "allow_tf32 dropout_p memory_format layout non_blocking copy")) {
        return std::nullopt;
    }
    if (value.isTensor()) {
        const at::Tensor& tensor = value.toTensor();
        const bool isNumber = tensor.defined() && tensor.numel() == 1 && !tensor.is_complex();
        return isNumber ? std::optional(formatNumber(tensor.item<double>())) : std::nullopt;
    }
    if (value.isIntList()) {
        return formatShape(value.toIntVector());
    }
    if (value.isDoubleList()) {
        return fmt::format("[{}]", fmt::join(value.toDoubleVector(), ", "));
    }
    if (value.isBool()) {
        return value.toBool() ? "true" : "false";
    }
    if (value.isInt()) {
        return std::to_string(value.toInt());
    }
    if (value.isDouble()) {
        return formatNumber(value.toDouble());
    }
    return value.isString() ? std::optional(value.toStringRef()) : std::nullopt;
}

class GraphOutliner {
public:
    explicit GraphOutliner(const Graph& graph)
        : m_graph(graph), m_origins(graph.origins ? *graph.origins : WeightOrigins()),
          m_hasNames(!m_origins.all().empty()), m_outline{.inputs = graph.inputs,
                                                          .outputs = graph.outputs,
                                                          .layers = graph.layers,
                                                          .shapes = graph.shapes} {}

    Outline outline() {
        for (const Node& node : m_graph.nodes) {
            addNode(node);
        }
        // A built graph has left out what its architecture does without.
        for (int weight = 0; m_graph.isImported && weight < std::ssize(m_origins.all()); ++weight) {
            placeOf(weight);
        }
        return std::move(m_outline);
    }

private:
    int placeOf(int weight) {
        const auto [place, isNew] = m_places.try_emplace(weight, m_outline.weights.size());
        if (isNew) {
            m_outline.weights.push_back(m_origins.all()[weight]);
        }
        return place->second;
    }

    /// Returns whether the value is made of weights.
    bool addWeights(const c10::IValue& value, const std::string& argument, Outline::Node& node) {
        if (value.isList()) {
            std::ranges::for_each(value.toListRef(),
                                  [&](const c10::IValue& item) { addWeights(item, argument, node); });
        }
        if (!value.isTensor() || !value.toTensor().defined()) {
            return false;
        }
        const at::Tensor& tensor = value.toTensor();
        // A frozen script has constants in place of its parameters.
        if (!m_hasNames && tensor.dim() > 0 && tensor.is_floating_point() && m_origins.of(tensor).empty()) {
            m_origins.add(tensor, node.layer + '.' + argument, !argument.starts_with("running_"));
        }
        const std::vector<int> weights = m_origins.of(tensor);
        for (const int weight : weights) {
            if (std::ranges::count(node.weights, placeOf(weight)) == 0) {
                node.weights.push_back(placeOf(weight));
            }
        }
        return !weights.empty();
    }

    void addNode(const Node& source) {
        Outline::Node node{.op = source.op.operator_name().name,
                           .layer = source.layer,
                           .module = source.layer == kTopLevel ? "" : source.layer,
                           .outputs = source.results};
        forEachInput(source, [&](Slot slot) { node.inputs.push_back(slot); });
        // These read the ids for their length alone, and the last its mask too.
        if (source.calls("loupe::positions") || source.calls("loupe::step_numbers") ||
            source.calls("loupe::causal_bias") || source.calls("loupe::distance_bias")) {
            node.inputs.resize(source.calls("loupe::distance_bias") ? 0 : 1);
        }
        for (std::size_t place = 0; place < source.arguments.size(); ++place) {
            const std::string& name = source.op.schema().arguments().at(place).name();
            if (const auto* list = std::get_if<SlotList>(&source.arguments[place])) {
                addWeights(list->constants, name, node);
            } else if (const auto* value = std::get_if<c10::IValue>(&source.arguments[place])) {
                if (const auto text =
                        addWeights(*value, name, node) ? std::nullopt : argumentText(name, *value)) {
                    node.settings.emplace_back(name, *text);
                }
            }
        }
        node.macs = multiplyAddsOf(node.op, source.arguments, m_graph.shapes.at(source.results.front()),
                                   m_graph.shapes);
        node.macs += node.macs == kUnknownSize ? 0 : source.foldedMacs;
        m_outline.nodes.push_back(std::move(node));
    }

    const Graph& m_graph;
    WeightOrigins m_origins;
    bool m_hasNames;
    Outline m_outline;
    std::map<int, int> m_places;
};

} // namespace

Outline outlineOf(const Graph& graph) {
    return GraphOutliner(graph).outline();
}

} // namespace loupe
