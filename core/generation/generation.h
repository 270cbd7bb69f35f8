#pragma once

#include "core/tokenizer/vocabulary.h"

#include <array>

namespace loupe {

struct GenerationOptions {
    static constexpr std::int64_t kUsualMaxTokens = 64;

    // These two are the model's own where they are 0.
    std::int64_t maxTokens = 0;
    std::int64_t beams = 0;
    std::int64_t batchSize = 16;
    bool usesCache = true;
    std::string prefix; ///< put before each input, as T5's tasks need

    bool operator==(const GenerationOptions&) const = default;
};

struct ScoredToken {
    TokenId id = kNoToken;
    float logProbability = 0;
};

struct GeneratedToken : ScoredToken {
    static constexpr std::size_t kAlternatives = 5;

    /// The likeliest at its step, which with beams it need not be among.
    std::array<ScoredToken, kAlternatives> likeliest;
};

struct Generated {
    std::string text;
    std::vector<GeneratedToken> tokens; ///< with the end token, if it came
    bool isFinished = true;             ///< by that, and not by a limit
};

using Prompt = std::vector<TokenId>;

/// What a model is to read.
struct PromptText {
    std::string text;
    /// By a chat template, which has written the special tokens itself.
    bool isRendered = false;
    std::size_t line = 0; ///< for messages
};

/// The text with its line breaks as spaces, so that outputs stay aligned with their references.
std::string onOneLine(std::string text);

} // namespace loupe
