#include "core/engine/decoding/language_model.h"

#include "core/engine/architectures/text/decoders.h"
#include "core/engine/decoding/search.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/tensors.h"
#include "core/tensor/in_memory.h"

#include <c10/core/InferenceMode.h>

namespace loupe {

LanguageModel::LanguageModel(const Path& path, Device device, const Progress& progress) {
    blaming(path, [&] {
        ModelFolder model(path, {"gpt2", "t5"}, "generate text", device, progress);
        const ConfigView stated = readConfigView(model.folder() / "generation_config.json");
        m_rules = readDecodingRules(stated.exists() ? stated : ConfigView(model.config(), "config.json"),
                                    !stated.exists(), model.size("vocab_size"));
        Decoder decoder = model.type() == "t5" ? buildT5(model, m_rules.start) : buildGpt2(model);
        model.refuseUnusedWeights();
        decoder.step = withPackedLinears(std::move(decoder.step), progress);
        if (decoder.encoder) {
            decoder.encoder = withPackedLinears(std::move(*decoder.encoder), progress);
        }
        m_decoder = std::make_shared<const Decoder>(std::move(decoder));
        m_tokenizer = model.tokenizer();
        m_files = model.files();
        m_tokenizer->decode({}); // it throws now, and not after the work, if its decoder is not built
        if (m_rules.wouldSample) {
            m_warnings.emplace_back("The model's config asks for sampling. Its likeliest text is written, as "
                                    "with do_sample=False.");
        }
    });
}

std::vector<Prompt> LanguageModel::promptsFor(std::span<const std::string_view> lines,
                                              const GenerationOptions& options) const {
    CachingTokenizer caching(*m_tokenizer);
    const std::string prefix = checkedUtf8(options.prefix);
    const std::int64_t limit = m_decoder->longestPrompt - (m_decoder->continuesPrompt() ? 1 : 0);
    std::vector<Prompt> prompts;
    for (const std::string_view line : lines) {
        Prompt& prompt = prompts.emplace_back();
        if (!trimmed(line).empty()) {
            prompt = m_tokenizer->opening;
            std::ranges::transform(caching.tokenize(prefix + std::string(line)), std::back_inserter(prompt),
                                   &Token::id);
            prompt.insert(prompt.end(), m_tokenizer->closing.begin(), m_tokenizer->closing.end());
        }
        if (std::ssize(prompt) > limit) {
            throw Error(fmt::format("line {} has {}, past the model's limit of {}", prompts.size(),
                                    formatCount(std::ssize(prompt), "token"), formatCount(limit)),
                        "Shorten it, or split it.");
        }
        if (!prompt.empty() && mostNewTokens(*m_decoder, prompt, options, m_rules) < 1) {
            throw Error(fmt::format("line {} leaves no room under the model's max_length of {}",
                                    prompts.size(), m_rules.mostTokens),
                        "Give --max-tokens.");
        }
    }
    return prompts;
}

std::vector<Generated> LanguageModel::generate(std::span<const Prompt> prompts,
                                               const GenerationOptions& options,
                                               const Progress& progress) const {
    const c10::InferenceMode noGradients;
    TokenRows rows;
    std::ranges::copy_if(prompts, std::back_inserter(rows), std::not_fn(&Prompt::empty));
    std::vector<Generated> found =
        rows.empty() ? std::vector<Generated>() : searchBeams(*m_decoder, rows, options, m_rules, progress);
    std::vector<Generated> results(prompts.size());
    for (std::size_t index = 0, next = 0; index < prompts.size(); ++index) {
        if (!prompts[index].empty()) {
            results[index] = std::move(found[next++]);
            std::vector<TokenId> ids;
            std::ranges::transform(results[index].tokens, std::back_inserter(ids), &GeneratedToken::id);
            results[index].text = m_tokenizer->decode(ids);
        }
    }
    return results;
}

std::vector<NamedTensor> LanguageModel::stateAfter(const Prompt& prompt,
                                                   std::span<const GeneratedToken> written,
                                                   const Progress& progress) const {
    TokenRows rows{prompt};
    DecoderState state = m_decoder->begin(rows, progress);
    std::ranges::transform(written, std::back_inserter(rows.front()), &GeneratedToken::id);
    m_decoder->advance(state, rows, progress);
    std::vector<NamedTensor> tensors;
    for (const NamedSlot& input : m_decoder->step.inputs) {
        if (state.contains(input.name)) {
            const FloatArray values = toFloatArray(state.at(input.name));
            tensors.push_back({input.name, tensorOf(DType::Float32, values.shape, values.values)});
        }
    }
    return tensors;
}

} // namespace loupe
