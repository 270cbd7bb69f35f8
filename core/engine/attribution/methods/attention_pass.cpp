#include "core/engine/attribution/methods/attention_pass.h"

#include "core/base/text.h"
#include "core/engine/graph/block_sums.h"
#include "core/saliency/methods.h"

#include <ATen/ops/zeros_like.h>
#include <torch/csrc/autograd/autograd.h>

#include <cmath>

namespace loupe {
namespace {

constexpr const char* kChooseOtherMethod = "Choose another method, such as grad-cam.";

bool isFusedAttention(const Node& node) {
    return node.calls("aten::scaled_dot_product_attention");
}

} // namespace

AttentionPass::AttentionPass(Attribution& attribution, bool recordsGradients) : m_attribution(attribution) {
    const Graph& graph = attribution.graph();
    const std::string_view title = findMethod(attribution.options().method).title;
    m_blocks = attentionNodes(graph);
    if (m_blocks.empty()) {
        throw Error(fmt::format("{} follows a transformer's attention, and this model has none", title),
                    kChooseOtherMethod);
    }
    if (const Node* other = firstAttentionOffGrid(graph)) {
        throw Error(fmt::format("{} needs every block to attend over one grid of tokens, and {} attends in "
                                "windows or to another",
                                title, inQuotes(other->layer)),
                    kChooseOtherMethod);
    }
    const Shape& attended = graph.shapes.at(m_blocks.front()->results.front());
    const std::int64_t tokens = attended[attended.size() - 2];
    m_grid = tokenGrid(graph, tokens).value();

    m_lastSums = lastSumsOfBlocks(graph);
    for (const Node* block : m_blocks) {
        m_values.try_emplace(block->results.front());
        forEachInput(*block, [&](Slot slot) { m_values.try_emplace(slot); });
    }
    for (const Node* sum : m_lastSums) {
        m_values.try_emplace(sum->results.front());
    }
    const Runner& runner = attribution.runner();
    const auto keep = [&](const Node&, Slot slot, const at::Tensor& value) {
        if (m_values.contains(slot)) {
            m_values[slot] = value;
        }
    };
    const at::Tensor input = runner.input().detach().requires_grad_(recordsGradients);
    m_logits = runner.target().logitsIn(graph, runner.run(graph, input, keep));
    attribution.adoptLogits(m_logits);
}

c10::IValue AttentionPass::argumentOf(const Node& node, std::size_t place) const {
    const auto* slot = std::get_if<Slot>(&node.arguments[place]);
    const c10::IValue value =
        slot != nullptr ? m_values.at(*slot) : std::get<c10::IValue>(node.arguments[place]);
    const bool isFloats = value.isTensor() && value.toTensor().is_floating_point();
    return isFloats ? value.toTensor().detach().to(at::kFloat) : value;
}

at::Tensor AttentionPass::weights(std::size_t block) const {
    const Node& node = *m_blocks[block];
    if (!isFusedAttention(node)) {
        const at::Tensor weights = m_values.at(node.results.front()).detach().to(at::kFloat);
        return weights.reshape({-1, weights.size(-1), weights.size(-1)});
    }
    // The fused operator does not return its weights, so they are computed again from its query and key.
    const at::Tensor query = argumentOf(node, 0).toTensor();
    const c10::IValue scale = argumentOf(node, 6);
    at::Tensor logits = query.matmul(argumentOf(node, 1).toTensor().transpose(-2, -1))
                            .mul(scale.isNone() ? 1 / std::sqrt(query.size(-1)) : scale.toDouble());
    if (const c10::IValue mask = argumentOf(node, 3); mask.isTensor()) {
        logits = mask.toTensor().is_floating_point()
                     ? logits.add(mask.toTensor())
                     : logits.masked_fill(mask.toTensor().logical_not(), -INFINITY);
    }
    return logits.softmax(-1).reshape({-1, logits.size(-1), logits.size(-1)});
}

std::vector<at::Tensor> AttentionPass::gradients(const at::Tensor& score, std::size_t first,
                                                 std::size_t end) const {
    std::vector<at::Tensor> results;
    for (std::size_t block = first; block < end; ++block) {
        results.push_back(m_values.at(m_blocks[block]->results.front()));
    }
    const std::vector<at::Tensor> ofResults = torch::autograd::grad(
        {score}, results, {}, /*retain_graph=*/true, /*create_graph=*/false, /*allow_unused=*/true);
    std::vector<at::Tensor> ofWeights;
    for (std::size_t place = 0; place < results.size(); ++place) {
        const Node& node = *m_blocks[first + place];
        at::Tensor gradient =
            (ofResults[place].defined() ? ofResults[place] : at::zeros_like(results[place])).to(at::kFloat);
        if (isFusedAttention(node)) { // its result is the weights times the values
            gradient = gradient.matmul(argumentOf(node, 2).toTensor().transpose(-2, -1));
        }
        ofWeights.push_back(gradient.reshape({-1, gradient.size(-1), gradient.size(-1)}));
    }
    return ofWeights;
}

at::Tensor AttentionPass::logitsAfter(std::size_t block) const {
    const Graph& graph = m_attribution.graph();
    if (m_lastSums.empty()) {
        throw Error("LeGrad needs blocks that end in a residual sum, and a head that reads the last alone",
                    "Choose attention-relevance, or another method.");
    }
    const Node* last = m_lastSums.back();
    const Node* own = m_lastSums[block];
    const Graph head{.nodes = {last + 1, graph.nodes.data() + graph.nodes.size()},
                     .outputs = graph.outputs,
                     .slotCount = graph.slotCount};
    // With every token the mean, it does not matter which of them the head reads or pools.
    const at::Tensor& tokens = m_values.at(own->results.front());
    const at::Tensor means =
        tokens.mean(at::IntArrayRef{0, 1}, /*keepdim=*/true).expand_as(tokens).contiguous();
    return m_attribution.runner().target().logitsIn(head,
                                                    interpretFrom(head, {{last->results.front(), means}}));
}

at::Tensor AttentionPass::mapOfFlow(const at::Tensor& flow) const {
    return mapOfTokens(m_grid.prefix > 0 ? flow[0] : flow.mean(0));
}

at::Tensor AttentionPass::mapOfTokens(const at::Tensor& figures) const {
    return figures.slice(0, m_grid.prefix).reshape({1, 1, m_grid.height, m_grid.width});
}

} // namespace loupe
