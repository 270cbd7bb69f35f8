#pragma once

#include "core/protocol/outline.h"
#include "core/tensor/shape.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/ivalue.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace loupe {

class WeightOrigins;

/// A list of tensors, some of which earlier nodes give.
struct SlotList {
    c10::IValue constants;
    std::vector<std::pair<std::size_t, Slot>> places;
};

/// A constant (weights among them), or what earlier nodes gave.
using Argument = std::variant<c10::IValue, Slot, SlotList>;

/// One call of an operator, with every argument of its schema.
struct Node {
    c10::OperatorHandle op;
    std::vector<Argument> arguments;
    std::vector<Slot> results; ///< a list of tensors has one for each
    std::string layer;
    std::int64_t foldedMacs = 0; ///< of products of constants, which were computed while it was traced

    bool calls(std::string_view name) const { return op.operator_name().name == name; }
};

/// Calls `take` with each slot that a node reads. If the node may be changed, so may they.
template <class SomeNode, class Take>
void forEachInput(SomeNode& node, Take take) {
    for (auto& argument : node.arguments) {
        if (auto* slot = std::get_if<Slot>(&argument)) {
            take(*slot);
        } else if (auto* list = std::get_if<SlotList>(&argument)) {
            for (auto& place : list->places) {
                take(place.second);
            }
        }
    }
}

bool readsAny(const Node& node, const std::set<Slot>& slots);

/// The names of a classifier's input and output.
inline constexpr const char* kPixels = "pixels";
inline constexpr const char* kLogits = "logits";
/// A detector has these too.
inline constexpr const char* kBoxes = "boxes";
inline constexpr const char* kObjectness = "objectness";

/// A model as a list of calls in running order. No node changes its arguments.
struct Graph {
    std::vector<NamedSlot> inputs;

    std::vector<Node> nodes;
    std::vector<NamedSlot> outputs;
    std::vector<Layer> layers; ///< in the order that they finish, so a module follows its parts
    int slotCount = 0;
    /// For one input of the size that the graph was made ready for.
    std::map<Slot, Shape> shapes;
    /// An imported graph may have a batch size of 1 written into it, so batches must be checked against
    /// single runs.
    bool isImported = false;
    std::shared_ptr<const WeightOrigins> origins;
    /// Of a whole model's inputs, where they are not floats.
    std::map<Slot, at::ScalarType> inputTypes;
    /// By their names in an ONNX file.
    std::map<std::string, Slot> namedValues;

    Slot newSlot() { return Slot{slotCount++}; }
    Slot addInput(std::string name) {
        return inputs.emplace_back(NamedSlot{std::move(name), newSlot()}).slot;
    }
    /// The first: a vision model's picture.
    Slot input() const { return inputs.front().slot; }
    std::vector<Slot> outputSlots() const;
    /// Throws if there is none of that name.
    std::size_t placeOfOutput(std::string_view name) const;
    /// Null for an input.
    const Node* producerOf(Slot slot) const;
};

/// By a name such as "aten::add.Tensor".
std::optional<c10::OperatorHandle> findOperator(std::string_view name);

/// Fills in the defaults of the arguments left out.
Node makeNode(Graph& graph, const std::string& op, std::vector<Argument> arguments, std::string layer);

/// Puts a call of `op`, which keeps the shape, between a value and everything that uses it. Returns the
/// call's result.
Slot insertAfter(Graph& graph, Slot value, const std::string& op, std::vector<Argument> others = {});

} // namespace loupe
