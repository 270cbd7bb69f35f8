#include "core/generation/generator.h"

#include "core/checkpoint/model_type.h"
#include "core/generation/generator_calls.h"
#include "core/protocol/engine_model.h"

#include <algorithm>

namespace loupe {

Generator::Generator(const Path& path, Device device, const Progress& progress)
    : m_loaded(std::make_shared<EngineModel>()),
      m_facts(m_loaded->load(kLoadGenerator, progress, path, device)) {}

std::vector<std::string> Generator::spellings(const Progress& progress) const {
    return m_loaded->call(kSpellings, progress);
}

std::vector<Prompt> Generator::promptsFor(std::span<const std::string_view> lines,
                                          const GenerationOptions& options, const Progress& progress) const {
    return m_loaded->call(kMakePrompts, progress, std::vector<std::string>(lines.begin(), lines.end()),
                          options);
}

std::vector<Generated> Generator::generate(std::span<const Prompt> prompts, const GenerationOptions& options,
                                           const Progress& progress) const {
    return m_loaded->call(kGenerate, progress, std::vector(prompts.begin(), prompts.end()), options);
}

std::vector<NamedTensor> Generator::stateAfter(const Prompt& prompt, std::span<const GeneratedToken> written,
                                               const Progress& progress) const {
    return m_loaded->call(kDecoderState, progress, prompt, std::vector(written.begin(), written.end()));
}

bool looksLikeGenerator(const Path& path) {
    const std::string type = transformersTypeOf(path);
    return type == "gpt2" || type == "t5";
}

std::string onOneLine(std::string text) {
    std::ranges::replace_if(text, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
    return text;
}

} // namespace loupe
