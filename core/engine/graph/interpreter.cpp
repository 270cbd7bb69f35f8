#include "core/engine/graph/interpreter.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

std::size_t indexOf(Slot slot) {
    return static_cast<std::size_t>(slot);
}

std::vector<int> countUses(const Graph& graph) {
    std::vector<int> uses(graph.slotCount);
    for (const Node& node : graph.nodes) {
        forEachInput(node, [&](Slot slot) { ++uses[indexOf(slot)]; });
    }
    for (const Slot output : graph.outputSlots()) {
        ++uses[indexOf(output)];
    }
    return uses;
}

void callNode(const Node& node, torch::jit::Stack& stack) {
    try {
        node.op.callBoxed(stack);
        if (stack.size() == 1 && stack.front().isTensorList()) {
            stack = stack.front().toListRef().vec();
        }
        TORCH_CHECK(stack.size() == node.results.size(), "it gives another number of tensors");
    } catch (const c10::OutOfMemoryError&) {
        throw Error(fmt::format("the GPU has too little free memory for the layer {}", inQuotes(node.layer)),
                    "Stop another job on it, or use --device cpu.");
    } catch (const c10::Error&) {
        throw Error(fmt::format("the layer {} cannot run on this input: {}", inQuotes(node.layer),
                                currentError().cause()),
                    "Check the input's size, and the assumptions about the model.");
    }
}

/// LibTorch's batch norm misreads a gradient of one picture that comes back from flatten(2).transpose(1, 2),
/// as in LeViT and XCiT: its strides pass for channels-last in one check and not in the next.
void guardGradientOfNorm(const Node& node, const c10::IValue& result) {
    const std::string& op = node.op.operator_name().name;
    if (result.isTensor() && result.toTensor().requires_grad() &&
        (contains(op, "batch_norm") || contains(op, "instance_norm"))) {
        result.toTensor().register_hook([](const at::Tensor& gradient) {
            return gradient.defined() ? gradient.contiguous(gradient.suggest_memory_format()) : gradient;
        });
    }
}

} // namespace

NamedValues interpretNamed(const Graph& graph, NamedValues inputs, const Progress& progress,
                           const Observer& observe) {
    std::map<Slot, at::Tensor> given;
    for (const auto& [name, slot] : graph.inputs) {
        auto input = inputs.extract(name);
        if (input.empty()) {
            throw Error(fmt::format("the model's input {} was not given", inQuotes(name)));
        }
        given[slot] = std::move(input.mapped());
    }
    if (!inputs.empty()) {
        throw Error("the model has no input named " + inQuotes(inputs.begin()->first));
    }
    std::vector<at::Tensor> results = interpretFrom(graph, std::move(given), progress, observe);
    NamedValues outputs;
    for (std::size_t place = 0; place < results.size(); ++place) {
        outputs[graph.outputs[place].name] = std::move(results[place]);
    }
    return outputs;
}

std::vector<at::Tensor> interpret(const Graph& graph, const at::Tensor& input, const Progress& progress,
                                  const Observer& observe) {
    return interpretFrom(graph, {{graph.input(), input}}, progress, observe);
}

std::vector<at::Tensor> interpretFrom(const Graph& graph, std::map<Slot, at::Tensor> given,
                                      const Progress& progress, const Observer& observe) {
    std::vector<c10::IValue> values(graph.slotCount);
    std::vector<int> usesLeft = countUses(graph);
    // The last use takes the value away, so that its memory can serve the next layer.
    const auto use = [&](Slot slot) {
        c10::IValue& value = values[indexOf(slot)];
        return --usesLeft[indexOf(slot)] == 0 ? std::exchange(value, {}) : value;
    };

    for (auto& [slot, value] : given) {
        values[indexOf(slot)] = std::move(value);
    }
    const auto valueOf = [&](const Argument& argument) -> c10::IValue {
        if (const auto* list = std::get_if<SlotList>(&argument)) {
            c10::impl::GenericList filled = list->constants.toList().copy();
            for (const auto& [place, slot] : list->places) {
                filled.set(place, use(slot));
            }
            return filled;
        }
        const auto* slot = std::get_if<Slot>(&argument);
        return slot != nullptr ? use(*slot) : std::get<c10::IValue>(argument);
    };
    torch::jit::Stack stack;
    for (const Node& node : graph.nodes) {
        progress.throwIfCancelled();
        stack.clear();
        std::ranges::transform(node.arguments, std::back_inserter(stack), valueOf);
        callNode(node, stack);
        for (std::size_t position = 0; position < node.results.size(); ++position) {
            guardGradientOfNorm(node, stack[position]);
            if (observe && stack[position].isTensor()) {
                observe(node, node.results[position], stack[position].toTensor());
            }
            values[indexOf(node.results[position])] = std::move(stack[position]);
        }
    }

    std::vector<at::Tensor> outputs;
    outputs.reserve(graph.outputs.size());
    for (const Slot output : graph.outputSlots()) {
        outputs.push_back(use(output).toTensor());
    }
    return outputs;
}

} // namespace loupe
