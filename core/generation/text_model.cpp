#include "core/generation/text_model.h"

#include "core/generation/text_model_calls.h"
#include "core/protocol/engine_model.h"

#include <algorithm>

namespace loupe {

TextModel::TextModel(const TextModelSource& source, Device device, const Progress& progress)
    : m_source(source), m_loaded(std::make_shared<EngineModel>()),
      m_facts(m_loaded->load(kLoadTextModel, progress, source, device)) {}

void TextModel::requireGeneration(const Progress& progress) const {
    blaming(m_source.model, [&] { return generate({}, {}, progress); });
}

std::vector<std::string> TextModel::spellings(const Progress& progress) const {
    return m_loaded->call(kSpellings, progress);
}

std::vector<Prompt> TextModel::promptsFor(const std::vector<PromptText>& texts,
                                          const std::optional<GenerationOptions>& options,
                                          const Progress& progress) const {
    return m_loaded->call(kMakePrompts, progress, texts, options);
}

std::vector<Generated> TextModel::generate(std::span<const Prompt> prompts, const GenerationOptions& options,
                                           const Progress& progress, const TakeAnswer& showSoFar) const {
    return m_loaded->callInParts(
        kGenerate, progress, [&](const std::vector<Generated>& soFar) { showSoFar(soFar.front()); },
        std::vector(prompts.begin(), prompts.end()), options, showSoFar != nullptr);
}

std::vector<NamedTensor> TextModel::stateAfter(const Prompt& prompt, std::span<const GeneratedToken> written,
                                               const Progress& progress) const {
    return m_loaded->call(kDecoderState, progress, prompt, std::vector(written.begin(), written.end()));
}

TokenAttribution TextModel::attribute(const Decision& decision, const TokenMethodOptions& options,
                                      const Progress& progress) const {
    return m_loaded->call(kAttributeTokens, progress, decision, options);
}

DecisionInside TextModel::lookInside(const Decision& decision, const Progress& progress) const {
    return m_loaded->call(kLookInside, progress, decision);
}

FloatArray TextModel::attention(const Decision& decision, const AttentionChoice& choice,
                                const Progress& progress) const {
    return m_loaded->call(kAttentionWeights, progress, decision, choice);
}

TokenTrust TextModel::test(const Decision& decision, const std::vector<float>& attributions,
                           const Progress& progress) const {
    return m_loaded->call(kTestTokens, progress, decision, attributions);
}

std::vector<std::vector<float>> TextModel::losses(const std::vector<LossRow>& rows,
                                                  const Progress& progress) const {
    return m_loaded->call(kTokenLosses, progress, rows);
}

std::string onOneLine(std::string text) {
    std::ranges::replace_if(text, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
    return text;
}

} // namespace loupe
