#include "core/engine/decoding/decoding_rules.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace loupe {
namespace {

constexpr float kForbidden = -INFINITY;
constexpr const char* kRemoveTheKey = "Remove that from the file to generate without it.";

/// Sampling is never done, and the rest concern speed or what else is returned.
constexpr std::string_view kHarmlessGenerationKeys =
    "_* transformers_version temperature top_k top_p top_h min_p typical_p epsilon_cutoff eta_cutoff "
    "use_cache cache_* max_cache_len "
    "output_* return_dict_in_generate return_legacy_cache pad_token_id bos_token_id compile_config "
    "disable_compile low_memory prefill_chunk_size "
    "continuous_batching_config is_assistant assistant_* num_assistant_tokens* target_lookbehind "
    "prompt_lookup_num_tokens "
    "max_matching_ngram_size speculation_type use_mtp remove_invalid_values max_time generation_kwargs "
    "num_return_sequences trust_remote_code chat_format max_window_size";
constexpr std::string_view kUnbuiltGenerationKeys =
    "stop_strings exponential_decay_length_penalty token_healing guidance_scale watermarking_config "
    "penalty_alpha dola_layers "
    "num_beam_groups diversity_penalty constraints force_words_ids forced_decoder_ids";

class RulesReader {
public:
    RulesReader(const ConfigView& config, std::int64_t vocabularySize)
        : m_config(config), m_size(vocabularySize) {}

    std::vector<TokenId> tokens(const char* key) const { return tokensIn(m_config[key], key); }

    /// One id, or a list of them.
    std::vector<TokenId> tokensIn(const Json& ids, const char* key) const {
        std::vector<TokenId> found;
        for (const Json& id : ids) {
            if (!id.is_number_integer() || id < 0 || id >= m_size) {
                throw m_config.unsupported(key, "It takes ids of the model's tokens.");
            }
            found.push_back(id);
        }
        return found;
    }

    std::int64_t count(const char* key, std::int64_t usual, std::int64_t most) const {
        const std::int64_t number = m_config.integer(key, usual);
        if (number < usual || number > most) {
            throw m_config.unsupported(key, "The limit is " + formatCount(most) + '.');
        }
        return number;
    }

    float factor(const char* key) const {
        const double number = m_config.number(key, 1);
        if (!(number > 0)) {
            throw m_config.unsupported(key, "It takes a positive number.");
        }
        return static_cast<float>(number);
    }

    std::vector<DecodingRules::Bias> biases() const {
        std::vector<DecodingRules::Bias> found;
        for (const Json& pair : m_config["sequence_bias"]) {
            if (!pair.is_array() || pair.size() != 2 || pair[0].empty() || !pair[1].is_number()) {
                throw m_config.unsupported("sequence_bias", "It takes pairs of a list of ids and a number.");
            }
            DecodingRules::Bias bias{tokensIn(pair[0], "sequence_bias"), pair[1]};
            std::erase_if(found,
                          [&](const DecodingRules::Bias& earlier) { return earlier.tokens == bias.tokens; });
            found.push_back(std::move(bias));
        }
        return found;
    }

    std::vector<DecodingRules::Bias> badWords(const std::vector<TokenId>& ends) const {
        std::vector<DecodingRules::Bias> found;
        for (const Json& word : m_config["bad_words_ids"]) {
            const std::vector<TokenId> ids = tokensIn(word, "bad_words_ids");
            if (ids.size() > 1 || (ids.size() == 1 && std::ranges::count(ends, ids[0]) == 0)) {
                found.push_back({ids, kForbidden});
            }
        }
        return found;
    }

private:
    const ConfigView& m_config;
    std::int64_t m_size;
};

bool endsWith(std::span<const TokenId> tokens, std::span<const TokenId> ending) {
    return ending.size() <= tokens.size() && std::ranges::equal(tokens.last(ending.size()), ending);
}

void addBiases(std::span<float> scores, const std::vector<DecodingRules::Bias>& biases,
               std::span<const TokenId> tokens) {
    for (const auto& [run, amount] : biases) {
        scores[run.back()] += endsWith(tokens, std::span(run).first(run.size() - 1)) ? amount : 0;
    }
}

void penalise(std::span<float> scores, std::span<const TokenId> tokens, float penalty) {
    for (const TokenId id : penalty == 1 ? std::set<TokenId>() : std::set(tokens.begin(), tokens.end())) {
        scores[id] = scores[id] < 0 ? scores[id] * penalty : scores[id] / penalty;
    }
}

/// Forbids each token that would complete a run of this length which `source` has.
void forbidRuns(std::span<float> scores, std::span<const TokenId> source, std::span<const TokenId> tokens,
                std::size_t length) {
    for (std::size_t at = 0; length > 0 && at + length <= source.size(); ++at) {
        if (endsWith(tokens, source.subspan(at, length - 1))) {
            scores[source[at + length - 1]] = kForbidden;
        }
    }
}

void setScores(std::span<float> scores, const std::vector<TokenId>& tokens, float score) {
    for (const TokenId id : tokens) {
        if (id >= 0 && id < std::ssize(scores)) {
            scores[id] = score;
        }
    }
}

void force(std::span<float> scores, const std::vector<TokenId>& tokens) {
    if (!tokens.empty()) {
        std::ranges::fill(scores, kForbidden);
        setScores(scores, tokens, 0);
    }
}

} // namespace

bool DecodingRules::changesScores() const {
    return fewestNewTokens + fewestTokens + unrepeatedRun + uncopiedRun > 0 || repetitionPenalty != 1 ||
           copyReward != 1 ||
           forcedFirst.size() + forcedLast.size() + suppressed.size() + suppressedFirst.size() +
                   biases.size() + badWords.size() >
               0;
}

// In the order of transformers, which matters where one rule scales what another has added.
void DecodingRules::adjust(std::span<float> scores, const DecodingStep& step) const {
    addBiases(scores, biases, step.tokens);
    penalise(scores, step.prompt, 1 / copyReward);
    penalise(scores, step.tokens, repetitionPenalty);
    forbidRuns(scores, step.tokens, step.tokens, unrepeatedRun);
    forbidRuns(scores, step.prompt, step.tokens, uncopiedRun);
    addBiases(scores, badWords, step.tokens);
    if (fewestNewTokens > 0 ? step.written < fewestNewTokens : std::ssize(step.tokens) < fewestTokens) {
        setScores(scores, ends, kForbidden);
    }
    if (step.tokens.size() == 1) {
        force(scores, forcedFirst);
    }
    if (step.isLast) {
        force(scores, forcedLast);
    }
    setScores(scores, suppressed, kForbidden);
    const bool firstWasForced = !forcedFirst.empty() && std::ssize(step.tokens) - step.written == 1;
    if (step.written == (firstWasForced ? 1 : 0)) {
        setScores(scores, suppressedFirst, kForbidden);
    }
}

DecodingRules readDecodingRules(const ConfigView& config, bool isModelConfig, std::int64_t vocabularySize) {
    constexpr std::int64_t kLongest = 1'000'000'000;
    const RulesReader reader(config, vocabularySize);
    DecodingRules rules{.beams = reader.count("num_beams", 1, 256),
                        .mostNewTokens = reader.count("max_new_tokens", 0, kLongest),
                        .mostTokens = reader.count("max_length", 0, kLongest),
                        .fewestNewTokens = reader.count("min_new_tokens", 0, kLongest),
                        .fewestTokens = reader.count("min_length", 0, kLongest),
                        .unrepeatedRun = reader.count("no_repeat_ngram_size", 0, kLongest),
                        .uncopiedRun = reader.count("encoder_no_repeat_ngram_size", 0, kLongest),
                        .forcedFirst = reader.tokens("forced_bos_token_id"),
                        .forcedLast = reader.tokens("forced_eos_token_id"),
                        .suppressed = reader.tokens("suppress_tokens"),
                        .suppressedFirst = reader.tokens("begin_suppress_tokens"),
                        .biases = reader.biases(),
                        .repetitionPenalty = reader.factor("repetition_penalty"),
                        .copyReward = reader.factor("encoder_repetition_penalty"),
                        .renormalises = config.flag("renormalize_logits", false),
                        .lengthPenalty = config.number("length_penalty", 1),
                        .wouldSample = config.flag("do_sample", false)};
    for (const Json& id :
         config["eos_token_id"]) { // a small model may keep GPT-2's, which it then never writes
        rules.ends.push_back(id.is_number_integer() && id < vocabularySize ? id.get<TokenId>() : kNoToken);
    }
    rules.badWords = reader.badWords(rules.ends);
    if (const std::vector<TokenId> starts = reader.tokens("decoder_start_token_id"); !starts.empty()) {
        rules.start = starts.front();
    } else if (const Json& first = config["bos_token_id"];
               first.is_number_integer() && first >= 0 && first < vocabularySize) {
        rules.start = first;
    }
    if (config["early_stopping"] == "never") {
        rules.earlyStop = DecodingRules::EarlyStop::Never;
    } else if (config.flag("early_stopping", false)) {
        rules.earlyStop = DecodingRules::EarlyStop::AtOnce;
    }

    config.ignore(kHarmlessGenerationKeys);
    for (const std::string_view key : split(kUnbuiltGenerationKeys, " ")) {
        const Json& value = config[key];
        const bool isFactor = key == "guidance_scale" || key == "num_beam_groups";
        if (!value.empty() && value != false && value != (isFactor ? 1 : 0)) {
            throw config.unsupported(key, kRemoveTheKey);
        }
    }
    if (!isModelConfig) {
        config.refuseUnread(kRemoveTheKey);
    }
    return rules;
}

} // namespace loupe
