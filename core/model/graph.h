#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/ivalue.h>

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace loupe {

/// Names one value that flows through a graph. Each is written once, and passes keep its number.
enum class Slot : int {};

/// A constant (weights among them), or the result of an earlier node.
using Argument = std::variant<c10::IValue, Slot>;

/// One call of an operator, with every argument of its schema.
struct Node {
    c10::OperatorHandle op;
    std::vector<Argument> arguments;
    std::vector<Slot> results;
    std::string layer;

    bool calls(std::string_view name) const { return op.operator_name().name == name; }
};

/// A module of the source model, and the value that it returns.
struct Layer {
    std::string name;
    Slot output{};
    std::string alias; ///< another library's name for it
};

/// A model as a list of calls in running order. No node changes its arguments.
struct Graph {
    static constexpr Slot kInput{0};

    std::vector<Node> nodes;
    std::vector<Slot> outputs; ///< the class scores, then whatever passes add
    std::vector<Layer> layers; ///< in the order that they finish, so a module follows its parts
    int slotCount = 1;

    Slot newSlot() { return Slot{slotCount++}; }
};

/// Finds an operator such as "aten::add.Tensor", and fills in the defaults of the arguments left out.
Node makeNode(Graph& graph, const std::string& op, std::vector<Argument> arguments, std::string layer);

/// Puts a call of `op` between a value and everything that uses it. Returns the call's result.
Slot insertAfter(Graph& graph, Slot value, const std::string& op);

} // namespace loupe
