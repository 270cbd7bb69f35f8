#include "core/engine/graph/staged_gradient.h"

#include <ATen/core/grad_mode.h>
#include <torch/csrc/autograd/autograd.h>

#include <ranges>

namespace loupe {
namespace {

struct GradientStage {
    Graph graph;
    std::set<Slot> reads; ///< from before it
};

std::vector<GradientStage> cutIntoStages(const Graph& graph, const std::set<Slot>& cuts) {
    std::vector<GradientStage> stages(1);
    std::map<Slot, std::size_t> makers;
    std::set<Slot> crossing{graph.outputs.front().slot};
    for (const Node& node : graph.nodes) {
        forEachInput(node, [&](Slot slot) {
            if (!makers.contains(slot) || makers.at(slot) + 1 < stages.size()) {
                stages.back().reads.insert(slot);
                crossing.insert(slot);
            }
        });
        stages.back().graph.nodes.push_back(node);
        makers[node.results.front()] = stages.size() - 1;
        if (cuts.contains(node.results.front()) && &node != &graph.nodes.back()) {
            stages.emplace_back();
        }
    }
    for (const auto& [slot, stage] : makers) {
        stages[stage].graph.slotCount = graph.slotCount;
        if (crossing.contains(slot)) {
            stages[stage].graph.outputs.push_back({{}, slot});
        }
    }
    return stages;
}

std::set<Slot> dependentsOf(const Graph& graph, const std::vector<Slot>& inputs) {
    std::set<Slot> dependents(inputs.begin(), inputs.end());
    for (const Node& node : graph.nodes) {
        if (readsAny(node, dependents)) {
            dependents.insert(node.results.front());
        }
    }
    return dependents;
}

} // namespace

std::vector<at::Tensor> stagedGradients(const Graph& graph, std::map<Slot, at::Tensor> given,
                                        const std::vector<Slot>& inputs, const std::set<Slot>& cuts,
                                        const std::function<at::Tensor(const at::Tensor&)>& score,
                                        const Progress& progress) {
    const std::vector<GradientStage> stages = cutIntoStages(graph, cuts);
    const std::set<Slot> dependents = dependentsOf(graph, inputs);
    for (const GradientStage& stage : std::span(stages).first(stages.size() - 1)) {
        const at::NoGradGuard noGradients;
        const std::vector<at::Tensor> made = interpretFrom(stage.graph, given, progress);
        for (std::size_t place = 0; place < made.size(); ++place) {
            given[stage.graph.outputs[place].slot] = made[place];
        }
    }

    const at::AutoGradMode withGradients(true);
    std::map<Slot, at::Tensor> gradients;
    for (const GradientStage& stage : stages | std::views::reverse) {
        std::map<Slot, at::Tensor> read;
        for (const Slot slot : stage.reads) {
            read[slot] = given.at(slot).detach().requires_grad_(dependents.contains(slot));
        }
        const std::vector<at::Tensor> made = interpretFrom(stage.graph, read, progress);
        std::vector<at::Tensor> ends;
        std::vector<at::Tensor> seeds;
        for (std::size_t place = 0; place < made.size(); ++place) {
            const Slot slot = stage.graph.outputs[place].slot;
            if (slot == graph.outputs.front().slot || gradients.contains(slot)) {
                ends.push_back(gradients.contains(slot) ? made[place] : score(made[place]));
                seeds.push_back(gradients.contains(slot) ? gradients.extract(slot).mapped() : at::Tensor());
            }
        }
        torch::autograd::backward(ends, seeds);
        for (const auto& [slot, leaf] : read) {
            if (leaf.grad().defined()) {
                gradients[slot] = gradients.contains(slot) ? gradients[slot].add(leaf.grad()) : leaf.grad();
            }
        }
    }
    std::vector<at::Tensor> found;
    std::ranges::transform(inputs, std::back_inserter(found), [&](Slot slot) { return gradients.at(slot); });
    return found;
}

} // namespace loupe
