#pragma once

#include "core/engine/decoding/token_rows.h"

namespace loupe {

/// All that a decoder knows of the tokens so far, by the names of its graph's inputs: "mask",
/// "layers/0/self/keys" and so on. Every tensor has a row for each sequence.
using DecoderState = NamedValues;

/// A model that predicts the next token.
struct Decoder {
    /// From the prompts to the part of the state that stays as it is. None if the model continues its prompt.
    std::optional<Graph> encoder;
    /// From some tokens and the state to the logits of the next token, and the part of the state that grows.
    Graph step;
    at::Device device = at::kCPU;
    std::int64_t longestPrompt = 0;
    TokenId start = kNoToken; ///< after an encoder

    /// New tokens then count towards the limit too.
    bool continuesPrompt() const { return !encoder; }

    /// The state before any step. `prompts` become the tokens to feed first.
    DecoderState begin(TokenRows& prompts, const Progress& progress) const;
    /// Feeds some tokens to each row, and returns the logits [rows, vocabulary] of the next.
    at::Tensor advance(DecoderState& state, const TokenRows& tokens, const Progress& progress) const;
    /// The same as one padded batch.
    at::Tensor advanceTogether(DecoderState& state, const TokenRows& tokens, const Progress& progress) const;
};

/// Keeps these rows of every tensor, in this order.
void selectRows(DecoderState& state, const std::vector<std::int64_t>& rows);

} // namespace loupe
