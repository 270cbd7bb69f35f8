#pragma once

#include "core/engine/decoding/decoder.h"
#include "core/engine/decoding/language_model.h"

namespace loupe {

/// Beam search as transformers does it, of which greedy search is the case of one beam. No prompt may be
/// empty. The results have no text yet.
std::vector<Generated> searchBeams(const Decoder& decoder, const TokenRows& prompts,
                                   const GenerationOptions& options, const DecodingRules& rules,
                                   const Progress& progress, const TextModel::TakeAnswer& showSoFar);

/// By the options, or else the model's config; and never past the model's positions.
std::int64_t mostNewTokens(const Decoder& decoder, std::span<const TokenId> prompt,
                           const GenerationOptions& options, const DecodingRules& rules);

} // namespace loupe
