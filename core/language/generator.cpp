#include "core/language/generator.h"

#include "core/language/search.h"

#include <c10/core/InferenceMode.h>

namespace loupe {
namespace {

/// generation_config.json, over config.json.
Json generationSettings(const ModelFolder& model) {
    Json settings = model.config();
    if (const Path file = model.folder() / "generation_config.json"; isFile(file)) {
        settings.merge_patch(readJsonFile(file));
    }
    return settings;
}

StoppingRules rulesIn(const Json& settings) {
    StoppingRules rules;
    for (const Json& id : member(settings, "eos_token_id")) { // one, or a list
        rules.ends.push_back(id.is_number_integer() ? id.get<TokenId>() : kNoToken);
    }
    rules.lengthPenalty =
        member(settings, "length_penalty").is_number() ? settings["length_penalty"].get<double>() : 1;
    rules.stopsEarly = member(settings, "early_stopping") == true;
    return rules;
}

std::vector<std::string> settingsPassedOver(const Json& settings) {
    const Json neutral{{"do_sample", false},
                       {"repetition_penalty", 1},
                       {"no_repeat_ngram_size", 0},
                       {"min_length", 0},
                       {"min_new_tokens", 0},
                       {"bad_words_ids", nullptr},
                       {"forced_bos_token_id", nullptr},
                       {"forced_eos_token_id", nullptr},
                       {"suppress_tokens", nullptr}};
    std::vector<std::string> warnings;
    for (const auto& [key, usual] : neutral.items()) {
        if (const Json& value = member(settings, key.c_str()); !value.is_null() && value != usual) {
            warnings.push_back(fmt::format(
                "The model's setting {} is not applied, so transformers may write another text.", key));
        }
    }
    return warnings;
}

std::string textOfTokens(const Vocabulary& vocabulary, const std::vector<GeneratedToken>& tokens) {
    constexpr std::string_view kSpaceMark = "\u2581";
    std::string text;
    for (const GeneratedToken& token : tokens) {
        text += token.id >= vocabulary.size() || vocabulary.controls.contains(token.id)
                    ? ""
                    : vocabulary.spelling(token.id);
    }
    if (!vocabulary.isByteLevel) {
        text.erase(0, text.starts_with(kSpaceMark) ? kSpaceMark.size() : 0);
        for (std::size_t at = text.find(kSpaceMark); at != std::string::npos;
             at = text.find(kSpaceMark, at)) {
            text.replace(at, kSpaceMark.size(), " ");
        }
    }
    // A token may end inside a character.
    return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

} // namespace

Generator::Generator(const Path& path, Device device, const Progress& progress) {
    blaming(path, [&] {
        ModelFolder model(path, {"gpt2", "t5"}, "generate text", device, progress);
        m_decoder = model.type() == "t5" ? makeT5(model) : makeGpt2(model);
        m_tokenizer = model.tokenizer();
        m_files = model.files();
        const Json settings = generationSettings(model);
        m_rules = rulesIn(settings);
        m_warnings = settingsPassedOver(settings);
    });
}

std::vector<Generator::Prompt> Generator::promptsFor(std::span<const std::string_view> lines,
                                                     const GenerationOptions& options) const {
    Encoder encoder(*m_tokenizer);
    const std::string prefix = checkedUtf8(options.prefix);
    const std::int64_t limit = m_decoder->longestPrompt - (m_decoder->continuesPrompt ? 1 : 0);
    std::vector<Prompt> prompts;
    for (const std::string_view line : lines) {
        Prompt& prompt = prompts.emplace_back();
        if (!trimmed(line).empty()) {
            prompt = m_tokenizer->opening;
            std::ranges::transform(encoder.encode(prefix + std::string(line)), std::back_inserter(prompt),
                                   &Token::id);
            prompt.insert(prompt.end(), m_tokenizer->closing.begin(), m_tokenizer->closing.end());
        }
        if (std::ssize(prompt) > limit) {
            throw Error(fmt::format("line {} has {}, past the model's limit of {}", prompts.size(),
                                    formatCount(std::ssize(prompt), "token"), formatCount(limit)),
                        "Shorten it, or split it.");
        }
    }
    return prompts;
}

std::vector<Generated> Generator::generate(std::span<const Prompt> prompts, const GenerationOptions& options,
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
            results[index].text = textOfTokens(vocabulary(), results[index].tokens);
        }
    }
    return results;
}

LiveTree Generator::stateAfter(const Prompt& prompt, std::span<const GeneratedToken> written,
                               const Progress& progress) const {
    TokenRows rows{prompt};
    LiveTree state = m_decoder->begin(rows, progress);
    std::ranges::transform(written, std::back_inserter(rows.front()), &GeneratedToken::id);
    m_decoder->advance(state, rows, progress);
    return state;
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
