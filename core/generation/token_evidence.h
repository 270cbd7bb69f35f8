#pragma once

#include "core/generation/generation.h"
#include "core/tensor/shape.h"

#include <optional>

namespace loupe {

enum class TokenMethod { IntegratedGradients, InputTimesGradient, Occlusion };
inline constexpr std::array kTokenMethodNames{"integrated-gradients", "input-x-gradient", "occlusion"};
inline constexpr std::array kTokenMethodTitles{"Integrated gradients", "Input × gradient", "Occlusion"};

/// A language model's logits rise and fall together from one text to another, and mean nothing by that.
enum class ExplainedScore { Logit, LogProbability };
inline constexpr std::array kExplainedScoreNames{"logit", "log-probability"};

/// One of a model's decisions: the token after a prompt and what it has written since, a text's class, or a
/// token's tag. Its tokens are those of the prompt, and then the written ones.
struct Decision {
    Prompt prompt;
    std::vector<TokenId> written;
    /// The token that is tagged or filled in.
    std::optional<std::int64_t> place;
    /// A class or a token. None stands for the likeliest.
    std::optional<std::int64_t> target;

    bool operator==(const Decision&) const = default;
    std::vector<TokenId> tokens() const;
};

struct TokenMethodOptions {
    TokenMethod method = TokenMethod::IntegratedGradients;
    ExplainedScore score = ExplainedScore::Logit;
    std::int64_t steps = 50;

    bool operator==(const TokenMethodOptions&) const = default;
};

/// A class, a tag or a token.
struct Outcome {
    std::int64_t index = 0;
    float logit = 0;
    float probability = 0; ///< NaN for a regression's value
};

struct TokenAttribution {
    Outcome target;
    std::vector<Outcome> likeliest;
    float score = 0;                 ///< the target's logit or log-probability
    std::vector<float> logits;       ///< of every class; empty where they are tokens
    std::vector<float> attributions; ///< a signed sum for each token
    /// For integrated gradients: the score less that at the baseline, which they should add up to.
    std::optional<float> expectedSum;

    /// How far they miss that, as a share of it. 0 for other methods.
    double incompleteness() const;
};

/// What one block leaves at the decision's place, read through the model's own head.
struct LayerReading {
    std::vector<Outcome> likeliest;
    Outcome target;
    std::int64_t targetRank = 0; ///< from 1
};

struct DecisionInside {
    std::vector<LayerReading> layers; ///< the last has the model's own prediction
    /// [layers, heads, tokens]: where the decision's place looks. After an encoder, over the prompt alone.
    FloatArray attention;
};

/// Which weights of attention are wanted.
struct AttentionChoice {
    /// After an encoder: the decoder's over the prompt, and not the encoder's own.
    bool isOfAnswer = false;
    /// Without them, every layer and head.
    std::optional<std::int64_t> layer;
    std::optional<std::int64_t> head;
};

/// The target's probability, or a regression's value, as tokens are blanked or restored in equal steps.
struct TokenCurves {
    std::vector<double> byAttribution;
    std::vector<std::vector<double>> atRandom; ///< for each of several orders

    std::vector<double> randomMean() const;
};

/// Special tokens are left in place: without them a model fails whatever the text says.
struct TokenTrust {
    enum class Verdict { Passes, Mixed, Fails, TooShort };

    std::vector<std::int64_t> counts; ///< of the tokens that are changed at each point
    TokenCurves deletion;
    TokenCurves insertion;

    /// A test passes if the attribution's order beats nine in ten random ones, and their mean by a margin.
    Verdict verdict() const;
    std::string describe() const;
};

/// One sequence whose loss is wanted.
struct LossRow {
    std::vector<TokenId> ids;
    std::vector<std::uint8_t> kept;
    std::vector<TokenId> positions; ///< empty where they count from 0
    std::vector<TokenId> segments;  ///< BERT's token types; may be empty
    /// After an encoder.
    std::vector<TokenId> decoderIds;
    std::vector<std::uint8_t> decoderKept;
    /// What each step should predict, or none. A classifier has one.
    std::vector<TokenId> targets;
};

} // namespace loupe
