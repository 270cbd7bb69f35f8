#include "core/model/interpreter.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {
namespace {

std::size_t indexOf(Slot slot) {
    return static_cast<std::size_t>(slot);
}

std::vector<int> countUses(const Graph& graph) {
    std::vector<int> uses(graph.slotCount);
    for (const Node& node : graph.nodes) {
        for (const Argument& argument : node.arguments) {
            if (const auto* slot = std::get_if<Slot>(&argument)) {
                ++uses[indexOf(*slot)];
            }
        }
    }
    for (const Slot output : graph.outputs) {
        ++uses[indexOf(output)];
    }
    return uses;
}

void callNode(const Node& node, torch::jit::Stack& stack) {
    try {
        node.op.callBoxed(stack);
    } catch (const c10::Error&) {
        throw Error(fmt::format("the layer {} cannot run on this input: {}", inQuotes(node.layer),
                                currentError().cause()),
                    "Check the input's size, and the assumptions about the model.");
    }
}

} // namespace

std::vector<at::Tensor> interpret(const Graph& graph, const at::Tensor& input, const Progress& progress,
                                  const Observer& observe) {
    std::vector<c10::IValue> values(graph.slotCount);
    std::vector<int> usesLeft = countUses(graph);
    // The last use takes the value away, so that its memory can serve the next layer.
    const auto use = [&](Slot slot) {
        c10::IValue& value = values[indexOf(slot)];
        return --usesLeft[indexOf(slot)] == 0 ? std::exchange(value, {}) : value;
    };

    values[indexOf(Graph::kInput)] = input;
    torch::jit::Stack stack;
    for (const Node& node : graph.nodes) {
        progress.throwIfCancelled();
        stack.clear();
        for (const Argument& argument : node.arguments) {
            const auto* slot = std::get_if<Slot>(&argument);
            stack.push_back(slot != nullptr ? use(*slot) : std::get<c10::IValue>(argument));
        }
        callNode(node, stack);
        for (std::size_t position = 0; position < node.results.size(); ++position) {
            if (observe && stack[position].isTensor()) {
                observe(node, node.results[position], stack[position].toTensor());
            }
            values[indexOf(node.results[position])] = std::move(stack[position]);
        }
    }

    std::vector<at::Tensor> outputs;
    outputs.reserve(graph.outputs.size());
    for (const Slot output : graph.outputs) {
        outputs.push_back(use(output).toTensor());
    }
    return outputs;
}

} // namespace loupe
