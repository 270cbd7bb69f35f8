#pragma once

#include "core/base/config_view.h"
#include "core/tokenizer/vocabulary.h"

#include <span>
#include <vector>

namespace loupe {

/// Where one sequence stands as its next token is chosen.
struct DecodingStep {
    std::span<const TokenId> prompt;
    /// What the decoder has read: GPT-2's prompt or T5's start token, and then the new tokens.
    std::span<const TokenId> tokens;
    std::int64_t written = 0;
    bool isLast = false;
};

/// What a model's generation config says about choosing tokens, as transformers applies it.
struct DecodingRules {
    struct Bias {
        std::vector<TokenId> tokens; ///< the last gets it, after the others
        float amount = 0;
    };
    enum class EarlyStop { WhenUnlikely, AtOnce, Never };

    // Those that are 0 are not stated.
    std::int64_t beams = 1;
    std::int64_t mostNewTokens = 0;
    std::int64_t mostTokens = 0; ///< with what the decoder starts from
    std::int64_t fewestNewTokens = 0;
    std::int64_t fewestTokens = 0;
    std::int64_t unrepeatedRun = 0;
    std::int64_t uncopiedRun = 0;

    TokenId start = kNoToken;
    std::vector<TokenId> ends;
    std::vector<TokenId> forcedFirst;
    std::vector<TokenId> forcedLast;
    std::vector<TokenId> suppressed;
    std::vector<TokenId> suppressedFirst;
    std::vector<Bias> biases;
    std::vector<Bias> badWords;
    float repetitionPenalty = 1;
    float copyReward = 1;
    bool renormalises = false;

    double lengthPenalty = 1;
    EarlyStop earlyStop = EarlyStop::WhenUnlikely;
    bool wouldSample = false;

    bool changesScores() const;
    /// One for each token of the vocabulary.
    void adjust(std::span<float> scores, const DecodingStep& step) const;
};

/// Throws for a key that would change the tokens and is not built. `isModelConfig` says that the keys stand
/// among a model's own, in config.json, as they did before there was a generation_config.json.
DecodingRules readDecodingRules(const ConfigView& config, bool isModelConfig, std::int64_t vocabularySize);

} // namespace loupe
