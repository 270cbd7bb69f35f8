#include "core/network/onnx/shape_inference.h"

#include "core/base/text.h"
#include "core/network/example_inputs.h"
#include "core/network/onnx/layer_shapes.h"
#include "core/protocol/outline.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

using SizesByName = std::map<std::string, std::int64_t>;

const ShapeRules& shapeRules() {
    static const ShapeRules kRules = [] {
        ShapeRules rules;
        addArithmeticShapes(rules);
        addLayerShapes(rules);
        addRearrangedShapes(rules);
        return rules;
    }();
    return kRules;
}

/// The features or channels that a layer's weight asks of the input that it reads.
std::optional<std::int64_t> sizeSetByWeight(const OnnxGraph& graph, const OnnxInput& input,
                                            std::size_t axis) {
    for (const OnnxNode& node : graph.nodes) {
        if (node.inputs.size() < 2 || node.inputs[0] != input.name ||
            !graph.initializers.contains(node.inputs[1])) {
            continue;
        }
        const Shape& weight = graph.initializers.at(node.inputs[1])->shape;
        const ShapeCall call(node, {});
        const bool isProduct =
            (node.type == "Gemm" || node.type == "MatMul") && call.integer("transA", 0) == 0;
        if (isProduct && weight.size() == 2 && axis + 1 == input.shape.size()) {
            return weight[call.integer("transB", 0) != 0 ? 1 : 0];
        }
        if (node.type == "Conv" && weight.size() > 2 && axis == 1) {
            return checkedProduct(weight[1], call.integer("group", 1));
        }
    }
    return std::nullopt;
}

std::int64_t usualSizeOf(const OnnxInput& input, std::size_t axis) {
    constexpr std::int64_t kUsualSide = 224;
    if (axis == 0) {
        return 1;
    }
    if (input.name.starts_with("past")) { // a decoder's cache starts empty
        return 0;
    }
    if (input.shape.size() != 4 && input.name != "pixel_mask") {
        return kExampleTokens;
    }
    const bool hasChannelsLast = input.shape.back() >= 1 && input.shape.back() <= 4;
    return axis == 1 && !hasChannelsLast && input.shape.size() == 4 ? 3 : kUsualSide;
}

void refuseOtherShape(const OnnxInput& input, const Shape& wanted) {
    const auto fits = [](std::int64_t stated, std::int64_t size) { return stated == 0 || stated == size; };
    if (input.statesRank && !std::ranges::equal(input.shape, wanted, fits)) {
        std::string stated;
        for (const std::int64_t size : input.shape) {
            stated += (stated.empty() ? "" : ", ") + (size == 0 ? "any" : std::to_string(size));
        }
        throw Error(fmt::format("its input {} has the shape [{}], and cannot take {}", inQuotes(input.name),
                                stated, formatShape(wanted)),
                    "Only the sizes that the file leaves open can be chosen.");
    }
}

void noteNamedSizes(const OnnxInput& input, const Shape& shape, SizesByName& sizes) {
    for (std::size_t axis = 0; axis < input.sizeNames.size(); ++axis) {
        if (!input.sizeNames[axis].empty() && input.sizeNames[axis] != "?") {
            sizes.emplace(input.sizeNames[axis], shape.at(axis));
        }
    }
}

class ShapeInference {
public:
    ShapeInference(OnnxShapes& result, const Progress& progress) : m_result(result), m_progress(progress) {}

    void give(const OnnxInput& input, const std::optional<Shape>& shape) {
        m_result.values[input.name] = {shape};
        if (shape) {
            noteNamedSizes(input, *shape, m_sizes);
        }
    }

    /// Returns each node's multiply-adds.
    std::vector<std::int64_t> infer(const OnnxGraph& graph) {
        for (const auto& [name, tensor] : graph.initializers) {
            // Floats that are settings, such as a resize's scales, are few. Reading each bias would be slow.
            const bool mayBeSetting =
                tensor->elementCount() <= 8 || traits(tensor->dtype).kind != DTypeKind::Float;
            m_result.values[name] = mayBeSetting ? KnownValue::of(*tensor) : KnownValue{tensor->shape};
        }
        for (const OnnxInput& value : graph.described) {
            m_stated[value.name] = &value;
        }
        std::vector<std::int64_t> macs;
        for (const OnnxNode& node : graph.nodes) {
            m_progress.throwIfCancelled();
            macs.push_back(inferNode(node));
        }
        return macs;
    }

private:
    std::int64_t inferNode(const OnnxNode& node) {
        std::vector<const KnownValue*> inputs;
        for (const std::string& name : node.inputs) {
            inputs.push_back(name.empty() ? nullptr : &m_result.values[name]);
        }
        const ShapeCall call(node, std::move(inputs));
        std::optional<std::int64_t> macs;
        KnownValues outputs = node.type == "If" ? followBranch(call, macs) : byRule(call);
        outputs.resize(std::max<std::size_t>(node.outputs.size(), 1));
        for (std::size_t place = 0; place < node.outputs.size(); ++place) {
            completeAsStated(node.outputs[place], outputs[place]);
        }
        if (!macs) {
            macs = onnxMacs(call, outputs.front()).value_or(mayHideProducts(call) ? kUnknownSize : 0);
        }
        for (std::size_t place = 0; place < node.outputs.size(); ++place) {
            m_result.values[node.outputs[place]] = std::move(outputs[place]);
        }
        return *macs;
    }

    static KnownValues byRule(const ShapeCall& call) {
        const ShapeRule* rule = shapeRules().find(call.node().type);
        try {
            KnownValues outputs = rule == nullptr ? KnownValues() : (*rule)(call);
            for (const KnownValue& output : outputs) {
                if (output.shape && (!call.has(0) || output.shape != call.input().shape)) {
                    elementCount(*output.shape); // throws for sizes that no tensor can have
                }
            }
            return outputs;
        } catch (const std::exception&) {
            return {};
        }
    }

    KnownValues followBranch(const ShapeCall& call, std::optional<std::int64_t>& macs) {
        if (!call.has(0) || !call.input().numbers || call.numbers(0).size() != 1) {
            return {};
        }
        const OnnxAttribute* branch =
            call.attribute(call.numbers(0).front() != 0 ? "then_branch" : "else_branch");
        if (branch == nullptr || !branch->graph) {
            return {};
        }
        macs = 0;
        for (const std::int64_t more : infer(*branch->graph)) {
            macs = more == kUnknownSize || macs == kUnknownSize ? kUnknownSize : checkedSum(*macs, more);
        }
        KnownValues outputs;
        for (const std::string& name : branch->graph->outputs) {
            outputs.push_back(m_result.values[name]);
        }
        return outputs;
    }

    void completeAsStated(const std::string& name, KnownValue& value) const {
        const auto found = m_stated.find(name);
        if (value.hasWholeShape() || found == m_stated.end() || !found->second->statesRank ||
            found->second->shape.size() > kMaxRank) {
            return;
        }
        const OnnxInput& stated = *found->second;
        value = {stated.shape};
        for (std::size_t axis = 0; axis < stated.shape.size(); ++axis) {
            if (stated.shape[axis] == 0) {
                const auto named = m_sizes.find(stated.sizeNames[axis]);
                (*value.shape)[axis] = named == m_sizes.end() ? kUnknownSize : named->second;
            }
        }
    }

    static bool hasProducts(const OnnxNode& node) {
        return onnxMacs(ShapeCall(node, {}), {}) ||
               std::ranges::any_of(node.attributes, [](const auto& attribute) {
                   return attribute.second.graph &&
                          std::ranges::any_of(attribute.second.graph->nodes, hasProducts);
               });
    }

    /// A loop with a product in it, or an operator of somebody's own that is given more than one matrix.
    static bool mayHideProducts(const ShapeCall& call) {
        const OnnxNode& node = call.node();
        if (!contains(node.type, ".") || shapeRules().find(node.type) != nullptr) {
            return hasProducts(node);
        }
        int matrices = 0;
        for (std::size_t place = 0; place < call.inputCount(); ++place) {
            matrices += call.has(place) && call.input(place).shape.value_or(Shape{1, 1}).size() > 1 ? 1 : 0;
        }
        return matrices > 1;
    }

    OnnxShapes& m_result;
    const Progress& m_progress;
    SizesByName m_sizes;
    std::unordered_map<std::string_view, const OnnxInput*> m_stated;
};

} // namespace

std::vector<std::optional<Shape>> onnxInputShapes(const OnnxGraph& graph, const Shape& first) {
    std::vector<std::optional<Shape>> shapes;
    SizesByName sizes;
    for (const OnnxInput& input : graph.inputs) {
        refuseRank(std::ssize(input.shape));
        Shape shape = input.shape;
        const bool isChosen = shapes.empty() && !first.empty();
        if (isChosen) {
            refuseOtherShape(input, first);
            shape = first;
        }
        const bool isLikeFirst =
            !shapes.empty() && shapes.front() && input.shape == graph.inputs.front().shape;
        for (std::size_t axis = 0; axis < shape.size() && !isChosen; ++axis) {
            if (shape[axis] == 0) {
                const auto named = sizes.find(input.sizeNames[axis]);
                const std::int64_t usual = isLikeFirst && axis < shapes.front()->size()
                                               ? (*shapes.front())[axis]
                                               : usualSizeOf(input, axis);
                shape[axis] = named != sizes.end() ? named->second
                                                   : sizeSetByWeight(graph, input, axis).value_or(usual);
            }
        }
        elementCount(shape);
        noteNamedSizes(input, shape, sizes);
        shapes.push_back(input.statesRank || isChosen ? std::optional(shape) : std::nullopt);
    }
    return shapes;
}

OnnxShapes inferOnnxShapes(const OnnxGraph& graph, const std::vector<std::optional<Shape>>& inputs,
                           const Progress& progress) {
    OnnxShapes shapes;
    ShapeInference inference(shapes, progress);
    for (std::size_t place = 0; place < inputs.size(); ++place) {
        inference.give(graph.inputs[place], inputs[place]);
    }
    shapes.macs = inference.infer(graph);
    return shapes;
}

} // namespace loupe
