#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/protocol/device.h"
#include "core/tensor/walk.h"
#include "core/tokenizer/vocabulary.h"

#include <array>
#include <span>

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

struct GeneratorFacts {
    std::vector<Path> files;
    std::vector<std::string> warnings;
};

class EngineModel;

/// A GPT-2 or T5 that is loaded in the engine. Threads may share it.
class Generator {
public:
    Generator(const Path& path, Device device, const Progress& progress = {});

    const std::vector<Path>& files() const { return m_facts.files; }
    const std::vector<std::string>& warnings() const { return m_facts.warnings; }
    /// Each token as it reads in a text, by id.
    std::vector<std::string> spellings(const Progress& progress = {}) const;

    /// Empty for an empty line. Throws, naming the line, if one is past the model's limit.
    std::vector<Prompt> promptsFor(std::span<const std::string_view> lines, const GenerationOptions& options,
                                   const Progress& progress = {}) const;
    /// One padded batch.
    std::vector<Generated> generate(std::span<const Prompt> prompts, const GenerationOptions& options,
                                    const Progress& progress = {}) const;
    /// The masks, keys and values from which the model chose the token after `written`, under names such as
    /// "layers/0/self/keys".
    std::vector<NamedTensor> stateAfter(const Prompt& prompt, std::span<const GeneratedToken> written,
                                        const Progress& progress = {}) const;

private:
    std::shared_ptr<EngineModel> m_loaded;
    GeneratorFacts m_facts;
};

/// Whether the folder, or the one that a file is in, has the config of a model that generates.
bool looksLikeGenerator(const Path& path);

/// The text with its line breaks as spaces, so that outputs stay aligned with their references.
std::string onOneLine(std::string text);

} // namespace loupe
