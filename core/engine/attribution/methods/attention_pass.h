#pragma once

#include "core/engine/attribution/methods/attribution.h"

namespace loupe {

/// One run of a transformer whose blocks all attend over one grid of tokens, with what their attention read.
class AttentionPass {
public:
    /// Throws, in the method's name, for any other model.
    AttentionPass(Attribution& attribution, bool recordsGradients);

    std::size_t blockCount() const { return m_blocks.size(); }
    const at::Tensor& logits() const { return m_logits; }
    /// [heads, tokens, tokens]
    at::Tensor weights(std::size_t block) const;
    /// A score's derivative with respect to the weights of each block from `first` to before `end`.
    std::vector<at::Tensor> gradients(const at::Tensor& score, std::size_t first, std::size_t end) const;
    /// What the final norm and the head make of a block's mean token.
    at::Tensor logitsAfter(std::size_t block) const;

    /// From [tokens, tokens]: the class token's row, or without one the mean row, as [1, 1, h, w].
    at::Tensor mapOfFlow(const at::Tensor& flow) const;
    /// From a figure for each token.
    at::Tensor mapOfTokens(const at::Tensor& figures) const;

private:
    c10::IValue argumentOf(const Node& node, std::size_t place) const;

    Attribution& m_attribution;
    std::vector<const Node*> m_blocks;
    std::vector<const Node*> m_lastSums; ///< see lastSumsOfBlocks()
    std::map<Slot, at::Tensor> m_values;
    Grid m_grid;
    at::Tensor m_logits;
};

} // namespace loupe
