#pragma once

#include "core/generation/generator.h"
#include "core/protocol/message.h"

namespace loupe {

// What the program asks the engine about a model that writes text.

inline constexpr EngineCall<GeneratorFacts, Path, Device> kLoadGenerator{"load-generator"};
inline constexpr EngineCall<std::vector<std::string>> kSpellings{"spellings"};
inline constexpr EngineCall<std::vector<Prompt>, std::vector<std::string>, GenerationOptions> kMakePrompts{
    "make-prompts"};
inline constexpr EngineCall<std::vector<Generated>, std::vector<Prompt>, GenerationOptions> kGenerate{
    "generate"};
inline constexpr EngineCall<std::vector<NamedTensor>, Prompt, std::vector<GeneratedToken>> kDecoderState{
    "decoder-state"};

LOUPE_PACKED(GeneratorFacts, files, warnings)
LOUPE_PACKED(GenerationOptions, maxTokens, beams, batchSize, usesCache, prefix)
LOUPE_PACKED(Generated, text, tokens, isFinished)

} // namespace loupe
