#pragma once

#include "core/generation/packed_source.h"
#include "core/generation/text_model.h"

namespace loupe {

// What the program asks the engine about a text model.

inline constexpr EngineCall<TextModelFacts, TextModelSource, Device> kLoadTextModel{"load-text-model"};
inline constexpr EngineCall<std::vector<std::string>> kSpellings{"spellings"};
inline constexpr EngineCall<std::vector<Prompt>, std::vector<PromptText>, std::optional<GenerationOptions>>
    kMakePrompts{"make-prompts"};
/// The flag asks for the first prompt's answer as it grows.
inline constexpr EngineCall<std::vector<Generated>, std::vector<Prompt>, GenerationOptions, bool> kGenerate{
    "generate"};
inline constexpr EngineCall<std::vector<NamedTensor>, Prompt, std::vector<GeneratedToken>> kDecoderState{
    "decoder-state"};
inline constexpr EngineCall<TokenAttribution, Decision, TokenMethodOptions> kAttributeTokens{
    "attribute-tokens"};
inline constexpr EngineCall<DecisionInside, Decision> kLookInside{"look-inside"};
inline constexpr EngineCall<FloatArray, Decision, AttentionChoice> kAttentionWeights{"attention-weights"};
inline constexpr EngineCall<TokenTrust, Decision, std::vector<float>> kTestTokens{"test-tokens"};
inline constexpr EngineCall<std::vector<std::vector<float>>, std::vector<LossRow>> kTokenLosses{
    "token-losses"};

LOUPE_PACKED(TextModelFacts, title, form, head, scoring, labels, parameters, vocabularySize, longestInput,
             ends, lead, pad, mask, files, warnings, generationWarnings)
LOUPE_PACKED(GenerationOptions, maxTokens, beams, batchSize, usesCache, prefix)
LOUPE_PACKED(PromptText, text, isRendered, line)
LOUPE_PACKED(Generated, text, tokens, isFinished)
LOUPE_PACKED(Decision, prompt, written, place, target)
LOUPE_PACKED(TokenMethodOptions, method, score, steps)
LOUPE_PACKED(Outcome, index, logit, probability)
LOUPE_PACKED(TokenAttribution, target, likeliest, score, logits, attributions, expectedSum)
LOUPE_PACKED(LayerReading, likeliest, target, targetRank)
LOUPE_PACKED(DecisionInside, layers, attention)
LOUPE_PACKED(AttentionChoice, isOfAnswer, layer, head)
LOUPE_PACKED(TokenCurves, byAttribution, atRandom)
LOUPE_PACKED(TokenTrust, counts, deletion, insertion)
LOUPE_PACKED(LossRow, ids, kept, positions, segments, decoderIds, decoderKept, targets)

} // namespace loupe
