#include "core/network/onnx/onnx_outline.h"

#include "core/base/text.h"
#include "core/network/onnx/onnx_order.h"
#include "core/network/onnx/onnx_scopes.h"
#include "core/network/onnx/onnx_weights.h"
#include "core/network/onnx/shape_inference.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

namespace loupe {
namespace {

constexpr std::size_t kMostListed = 16;

template <class Item>
std::string settingText(const std::vector<Item>& items, bool isList) {
    const std::string listed =
        fmt::format("{}", fmt::join(std::span(items).first(std::min(items.size(), kMostListed)), ", "));
    return isList ? fmt::format("[{}{}]", listed, items.size() > kMostListed ? ", …" : "") : listed;
}

std::string attributeText(const OnnxAttribute& attribute) {
    if (attribute.graph) {
        return formatCount(std::ssize(attribute.graph->nodes), "node");
    }
    if (attribute.tensor) {
        return describeType(*attribute.tensor) + ' ' + formatShape(attribute.tensor->shape);
    }
    if (!attribute.texts.empty()) {
        return settingText(attribute.texts, attribute.texts.size() > 1);
    }
    return attribute.reals.empty() ? settingText(attribute.integers, attribute.integers.size() != 1)
                                   : settingText(attribute.reals, attribute.reals.size() > 1);
}

std::string constantText(const KnownValue& value) {
    constexpr double kAsGoodAsEndless = 1e18;
    std::vector<std::string> numbers;
    for (const double number : *value.numbers) {
        const bool isEnd = value.isInteger && std::abs(number) > kAsGoodAsEndless;
        numbers.push_back(isEnd ? "end" : value.isInteger ? fmt::format("{}", number) : formatNumber(number));
    }
    return settingText(numbers, !value.shape->empty());
}

class OnnxOutliner {
public:
    OnnxOutliner(const OnnxGraph& graph, OnnxShapes shapes)
        : m_graph(graph), m_shapes(std::move(shapes)), m_weights(graph) {}

    Outline outline() {
        for (const OnnxInput& input : m_graph.inputs) {
            m_outline.inputs.push_back({input.name, addValue(input.name)});
        }
        std::vector<const OnnxNode*> nodes;
        for (const OnnxNode& node : m_graph.nodes) {
            nodes.push_back(&node);
        }
        const std::vector<OnnxScopes> scopes = scopesOfNodes(nodes);
        const std::set<std::string_view> outputs(m_graph.outputs.begin(), m_graph.outputs.end());
        for (std::size_t place = 0; place < nodes.size(); ++place) {
            const OnnxNode& node = *nodes[place];
            const std::vector<std::string> reads = namesReadBy(node);
            const auto isOutput = [&](const std::string& name) { return outputs.contains(name); };
            if (computesOnInput(node, reads) || m_shapes.macs[place] != 0 ||
                std::ranges::any_of(node.outputs, isOutput)) {
                addNode(node, reads, scopes[place], m_shapes.macs[place]);
            } else {
                m_weights.passOn(node, reads);
            }
        }
        moveTo({});
        numberRepeatedCalls(m_outline.layers);
        addOutputs();
        m_outline.weights = m_weights.all();
        return std::move(m_outline);
    }

private:
    Slot addValue(const std::string& name) {
        const auto slot = static_cast<Slot>(m_outline.valueNames.size());
        m_outline.valueNames.emplace_hint(m_outline.valueNames.end(), slot, name);
        if (const std::optional<Shape>& shape = m_shapes.values[name].shape) {
            m_outline.shapes.emplace_hint(m_outline.shapes.end(), slot, *shape);
        }
        return m_slots[name] = slot;
    }

    bool computesOnInput(const OnnxNode& node, const std::vector<std::string>& reads) const {
        return node.type != "Shape" && node.type != "Size" &&
               std::ranges::any_of(reads, [&](const std::string& name) { return m_slots.contains(name); });
    }

    /// What a module computes last is taken as its output, as the engine does.
    void moveTo(const OnnxScopes& scopes) {
        const std::size_t shared = std::ranges::mismatch(m_scopes, scopes).in1 - m_scopes.begin();
        for (; m_scopes.size() > shared; m_scopes.pop_back()) {
            if (const std::vector<Slot>& results = m_outline.nodes.back().outputs; !results.empty()) {
                m_outline.layers.push_back({m_scopes.back(), results.front()});
            }
        }
        m_scopes = scopes;
    }

    void addNode(const OnnxNode& source, const std::vector<std::string>& reads, const OnnxScopes& scopes,
                 std::int64_t macs) {
        moveTo(scopes);
        Outline::Node node{
            .op = source.type, .layer = scopes.empty() ? kTopLevel : scopes.back(), .macs = macs};
        const bool isOwnLayer = node.layer == source.name.substr(source.name.starts_with('/') ? 1 : 0);
        if (scopes.size() > (isOwnLayer ? 1U : 0U)) {
            node.module = scopes[scopes.size() - (isOwnLayer ? 2 : 1)];
        }
        for (const auto& [name, attribute] : source.attributes) {
            node.settings.emplace_back(name, attributeText(attribute));
        }
        for (std::size_t place = 0; place < source.inputs.size(); ++place) {
            const std::string& name = source.inputs[place];
            const KnownValue& known = m_shapes.values[name];
            if (!name.empty() && known.numbers && !m_slots.contains(name) &&
                !m_weights.isWeight(source, place)) {
                node.settings.emplace_back(fmt::format("input {}", place), constantText(known));
            }
        }
        for (const std::string& name : reads) {
            if (m_slots.contains(name)) {
                node.inputs.push_back(m_slots.at(name));
            }
        }
        node.weights = m_weights.readBy(source);
        for (const std::string& name : source.outputs) {
            if (!name.empty()) {
                node.outputs.push_back(addValue(name));
            }
        }
        m_outline.nodes.push_back(std::move(node));
    }

    void addOutputs() {
        for (const std::string& name : m_graph.outputs) {
            if (!m_slots.contains(name)) { // an initializer
                addNode({.name = name, .type = "Identity", .inputs = {name}, .outputs = {name}}, {name}, {},
                        0);
            }
            m_outline.outputs.push_back({name, m_slots.at(name)});
        }
    }

    const OnnxGraph& m_graph;
    OnnxShapes m_shapes;
    OnnxWeights m_weights;
    Outline m_outline;
    std::unordered_map<std::string, Slot> m_slots;
    OnnxScopes m_scopes;
};

} // namespace

Outline outlineOfOnnx(const OnnxGraph& graph, const Shape& firstInput, const Progress& progress) {
    if (graph.outputs.empty()) {
        throw Error("its graph has no output", "Export the model again.");
    }
    return OnnxOutliner(graph, inferOnnxShapes(graph, onnxInputShapes(graph, firstInput), progress))
        .outline();
}

} // namespace loupe
