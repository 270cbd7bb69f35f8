#include "core/engine/attribution/methods/attention_pass.h"
#include "core/engine/attribution/methods/methods.h"

#include <ATen/ops/eye.h>
#include <ATen/ops/stack.h>

namespace loupe {
namespace {

at::Tensor identityLike(const at::Tensor& square) {
    return at::eye(square.size(0), square.options());
}

} // namespace

at::Tensor attentionRollout(Attribution& attribution) {
    const AttentionPass pass(attribution, /*recordsGradients=*/false);
    at::Tensor flow;
    for (std::size_t block = 0; block < pass.blockCount(); ++block) {
        const at::Tensor attention = pass.weights(block).mean(0);
        const at::Tensor mixing = attention.add(identityLike(attention)).div(2);
        flow = flow.defined() ? mixing.matmul(flow) : mixing;
    }
    return pass.mapOfFlow(flow);
}

/// Chefer, Gur and Wolf, 2021.
at::Tensor attentionRelevance(Attribution& attribution) {
    const AttentionPass pass(attribution, /*recordsGradients=*/true);
    const std::vector<at::Tensor> gradients =
        pass.gradients(attribution.scoresIn(pass.logits()), 0, pass.blockCount());
    at::Tensor relevance = identityLike(gradients.front()[0]);
    for (std::size_t block = 0; block < pass.blockCount(); ++block) {
        relevance = relevance.add(pass.weights(block).mul(gradients[block]).relu().mean(0).matmul(relevance));
    }
    // Without a class token, each patch's relevance to itself would lift the whole map.
    return pass.mapOfFlow(relevance.sub(identityLike(relevance)));
}

/// Bousselham and others, 2024.
at::Tensor leGrad(Attribution& attribution) {
    const AttentionPass pass(attribution, /*recordsGradients=*/true);
    std::vector<at::Tensor> ofBlocks;
    for (std::size_t block = 0; block < pass.blockCount(); ++block) {
        const at::Tensor score = attribution.scoresIn(pass.logitsAfter(block));
        ofBlocks.push_back(
            pass.gradients(score, block, block + 1).front().relu().mean(at::IntArrayRef{0, 1}));
    }
    return pass.mapOfTokens(at::stack(ofBlocks).sum(0));
}

} // namespace loupe
