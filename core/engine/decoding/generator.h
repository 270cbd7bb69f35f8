#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/engine/decoding/decoding_rules.h"
#include "core/engine/decoding/live_tensors.h"
#include "core/engine/graph/device.h"
#include "core/tokenizer/tokenizer.h"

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

class Decoder;

/// A GPT-2 or T5 that is ready to run. Threads may share it.
class Generator {
public:
    using Prompt = std::vector<TokenId>;

    Generator(const Path& path, Device device, const Progress& progress = {});

    const Vocabulary& vocabulary() const { return m_tokenizer->vocabulary; }
    const std::vector<Path>& files() const { return m_files; }
    const std::vector<std::string>& warnings() const { return m_warnings; }

    /// Empty for an empty line. Throws, naming the line, if one is past the model's limit.
    std::vector<Prompt> promptsFor(std::span<const std::string_view> lines,
                                   const GenerationOptions& options) const;
    /// One padded batch.
    std::vector<Generated> generate(std::span<const Prompt> prompts, const GenerationOptions& options,
                                    const Progress& progress = {}) const;
    /// The incremental state from which the model chose the token after `written`.
    LiveTree stateAfter(const Prompt& prompt, std::span<const GeneratedToken> written,
                        const Progress& progress = {}) const;

private:
    std::shared_ptr<const SubwordTokenizer> m_tokenizer;
    std::shared_ptr<const Decoder> m_decoder;
    DecodingRules m_rules;
    std::vector<Path> m_files;
    std::vector<std::string> m_warnings;
};

/// Whether the folder, or the one that a file is in, has the config of a model that generates.
bool looksLikeGenerator(const Path& path);
/// The model_type in that config. Empty if there is none. It never throws.
std::string transformersTypeOf(const Path& path);

/// The text with its line breaks as spaces, so that outputs stay aligned with their references.
std::string onOneLine(std::string text);

} // namespace loupe
