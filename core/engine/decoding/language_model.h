#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/engine/decoding/decoding_rules.h"
#include "core/engine/graph/device.h"
#include "core/generation/generator.h"
#include "core/tokenizer/tokenizer.h"

#include <array>

namespace loupe {

struct Decoder;

/// What the engine holds for a Generator. Threads may share it.
class LanguageModel {
public:
    LanguageModel(const Path& path, Device device, const Progress& progress = {});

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
    std::vector<NamedTensor> stateAfter(const Prompt& prompt, std::span<const GeneratedToken> written,
                                        const Progress& progress = {}) const;

private:
    std::shared_ptr<const SubwordTokenizer> m_tokenizer;
    std::shared_ptr<const Decoder> m_decoder;
    DecodingRules m_rules;
    std::vector<Path> m_files;
    std::vector<std::string> m_warnings;
};

} // namespace loupe
