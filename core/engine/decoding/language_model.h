#pragma once

#include "core/engine/decoding/decoder.h"
#include "core/engine/decoding/decoding_rules.h"
#include "core/engine/graph/text_network.h"
#include "core/generation/text_model.h"
#include "core/tokenizer/tokenizer.h"

namespace loupe {

class ModelFolder;

/// What the engine holds for a TextModel, which describes these calls. Threads may share it.
class LanguageModel {
public:
    LanguageModel(const TextModelSource& source, Device device, const Progress& progress = {});

    const TextModelFacts& facts() const { return m_facts; }
    const Vocabulary& vocabulary() const { return tokenizer().vocabulary; }
    const TextNetwork& network() const { return m_network; }

    std::vector<Prompt> promptsFor(const std::vector<PromptText>& texts,
                                   const std::optional<GenerationOptions>& options) const;
    std::vector<Generated> generate(std::span<const Prompt> prompts, const GenerationOptions& options,
                                    const Progress& progress, const TextModel::TakeAnswer& showSoFar) const;
    std::vector<NamedTensor> stateAfter(const Prompt& prompt, std::span<const GeneratedToken> written,
                                        const Progress& progress) const;

private:
    void readGenerationRules(const ModelFolder& model);
    /// Throws if it has none. A batch of ids has a loss all the same.
    const SubwordTokenizer& tokenizer() const;
    /// Throws if it cannot generate.
    const Decoder& decoder() const;
    void refuseUnfit(const Prompt& prompt, std::size_t line,
                     const std::optional<GenerationOptions>& options) const;
    Generated withText(Generated generated) const;

    TextModelFacts m_facts;
    std::shared_ptr<const SubwordTokenizer> m_tokenizer;
    Path m_tokenizerFolder;
    TextNetwork m_network;
    Decoder m_decoder;
    DecodingRules m_rules;
    /// The model can be explained all the same.
    std::optional<Error> m_whyNotGenerating;
};

} // namespace loupe
