#pragma once

#include "core/base/progress.h"
#include "core/generation/text_families.h"
#include "core/generation/token_evidence.h"
#include "core/protocol/device.h"
#include "core/tensor/walk.h"

namespace loupe {

struct TextModelFacts {
    enum class Scoring { OneOfMany, EachAlone, Values };

    std::string title;
    TextForm form = TextForm::Decoder;
    TextHead head = TextHead::NextToken;
    Scoring scoring = Scoring::OneOfMany;
    std::vector<std::string> labels; ///< of its classes or tags
    std::int64_t parameters = 0;
    std::int64_t vocabularySize = 0; ///< of its embedding
    std::int64_t longestInput = 0;
    std::vector<TokenId> ends; ///< at which generation stops
    /// After an encoder, what the decoder reads before it chooses: the start, and a token that is forced.
    std::vector<TokenId> lead;
    TokenId pad = kNoToken;
    TokenId mask = kNoToken;
    std::vector<Path> files;
    std::vector<std::string> warnings;
    /// These matter only to one who generates.
    std::vector<std::string> generationWarnings;

    bool scoresTokens() const { return head == TextHead::NextToken || head == TextHead::MaskedToken; }
};

class EngineModel;

/// A text model that is loaded in the engine. Threads may share it.
class TextModel {
public:
    using TakeAnswer = std::function<void(const Generated&)>;

    TextModel(const TextModelSource& source, Device device, const Progress& progress = {});

    const TextModelSource& source() const { return m_source; }
    const TextModelFacts& facts() const { return m_facts; }
    /// Throws unless it writes text, by rules that are all built.
    void requireGeneration(const Progress& progress = {}) const;

    /// Each token as it reads in a text, by id.
    std::vector<std::string> spellings(const Progress& progress = {}) const;
    /// Empty for an empty text. Throws, naming the line, if one is past the model's limit. With `options`,
    /// there must be room to write too.
    std::vector<Prompt> promptsFor(const std::vector<PromptText>& texts,
                                   const std::optional<GenerationOptions>& options,
                                   const Progress& progress = {}) const;
    /// One padded batch. `showSoFar` sees the first prompt's answer grow.
    std::vector<Generated> generate(std::span<const Prompt> prompts, const GenerationOptions& options,
                                    const Progress& progress = {}, const TakeAnswer& showSoFar = {}) const;
    /// The masks, keys and values from which the model chose the token after `written`, under names such as
    /// "layers/0/self/keys".
    std::vector<NamedTensor> stateAfter(const Prompt& prompt, std::span<const GeneratedToken> written,
                                        const Progress& progress = {}) const;

    TokenAttribution attribute(const Decision& decision, const TokenMethodOptions& options,
                               const Progress& progress = {}) const;
    DecisionInside lookInside(const Decision& decision, const Progress& progress = {}) const;
    /// [layers, heads, queries, keys]
    FloatArray attention(const Decision& decision, const AttentionChoice& choice,
                         const Progress& progress = {}) const;
    TokenTrust test(const Decision& decision, const std::vector<float>& attributions,
                    const Progress& progress = {}) const;
    /// The cross-entropy of each of a row's targets, and NaN where it has none.
    std::vector<std::vector<float>> losses(const std::vector<LossRow>& rows,
                                           const Progress& progress = {}) const;

private:
    TextModelSource m_source;
    std::shared_ptr<EngineModel> m_loaded;
    TextModelFacts m_facts;
};

} // namespace loupe
