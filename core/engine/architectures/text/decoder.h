#pragma once

#include "core/engine/architectures/text/model_folder.h"
#include "core/engine/architectures/text/transformer.h"
#include "core/engine/decoding/live_tensors.h"

namespace loupe {

/// A model that predicts the next token. All that it knows of the tokens so far is in a state, a tree whose
/// every tensor has a row for each sequence: {mask, source_mask, layers: [{self: {keys, values}, cross:
/// {keys, values}}]}.
class Decoder {
public:
    virtual ~Decoder() = default;

    /// The state before any step. `prompts` become the tokens to feed first.
    virtual LiveTree begin(TokenRows& prompts, const Progress& progress) const = 0;
    /// Feeds some tokens to each row, and returns the scores [rows, vocabulary] of the next.
    at::Tensor advance(LiveTree& state, const TokenRows& tokens, const Progress& progress) const;

    std::int64_t longestPrompt = 0;
    /// Whether new tokens count towards that limit too.
    bool continuesPrompt = false;

protected:
    /// `mask` covers the earlier steps and then these.
    virtual at::Tensor embed(const at::Tensor& ids, const at::Tensor& mask) const = 0;
    virtual at::Tensor selfBias(const at::Tensor& mask, std::int64_t steps) const {
        return causalBias(mask, steps);
    }
    LiveTree stateOf(const at::Tensor& mask, const at::Tensor& sourceMask,
                     const std::vector<KeysAndValues>& own, const std::vector<KeysAndValues>& source) const;

    std::vector<Block> blocks;
    Norm finalNorm;
    Dense head;
    double headScale = 1;
};

std::unique_ptr<Decoder> makeGpt2(ModelFolder& model);
/// `start` is the decoder's first token, or none if the generation config does not tell.
std::unique_ptr<Decoder> makeT5(ModelFolder& model, TokenId start);

} // namespace loupe
