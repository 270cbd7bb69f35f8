#include "core/engine/decoding/language_model.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/engine/architectures/text/text_graphs.h"
#include "core/engine/decoding/search.h"
#include "core/engine/graph/tensors.h"
#include "core/tensor/in_memory.h"

#include <c10/core/InferenceMode.h>
#include <fmt/format.h>

namespace loupe {
namespace {

TextModelFacts::Scoring scoringOf(const ModelFolder& model, std::int64_t classes) {
    const Json config = readJsonFile(model.source().file("config.json"));
    const Json& problem = member(config, "problem_type");
    if (model.head() != TextHead::Classes) {
        return TextModelFacts::Scoring::OneOfMany;
    }
    if (problem == "multi_label_classification") {
        return TextModelFacts::Scoring::EachAlone;
    }
    return problem == "regression" || classes == 1 ? TextModelFacts::Scoring::Values
                                                   : TextModelFacts::Scoring::OneOfMany;
}

Error writesNoText(TextHead head) {
    if (head == TextHead::Tags) {
        return Error("this model tags tokens, and writes no text", "Run it with tag run.");
    }
    return Error(fmt::format("this model {}, and writes none",
                             head == TextHead::Classes ? "classifies text" : "fills masks in text"),
                 "Run it with attribute.");
}

TokenId idInConfig(const Json& id) {
    return id.is_number_integer() && id >= 0 && id < kMostTokens ? id.get<TokenId>() : kNoToken;
}

} // namespace

LanguageModel::LanguageModel(const TextModelSource& source, Device device, const Progress& progress) {
    blaming(source.model, [&] {
        ModelFolder model(source, device, progress);
        const std::unique_ptr<Family> family = makeFamily(model);
        m_network = writeTextNetwork(model, *family);
        const Family::Facts& built = family->facts();
        m_tokenizer = model.tokenizer();
        m_tokenizerFolder = source.tokenizerFolder();
        const TokenId mask =
            m_tokenizer ? std::max(vocabulary().find("[MASK]"), vocabulary().find("<mask>")) : kNoToken;
        m_facts = {.title = std::string(model.family().title),
                   .form = model.family().form,
                   .head = model.head(),
                   .scoring = scoringOf(model, built.classes),
                   .labels = built.classes > 0 ? model.labels(built.classes) : std::vector<std::string>(),
                   .parameters = model.parameterCount(),
                   .vocabularySize = built.vocabularySize,
                   .longestInput = built.longestInput,
                   .pad = idInConfig(model.config()["pad_token_id"]),
                   .mask = mask,
                   .files = model.files()};
        m_decoder.start = built.start;
        if (model.head() == TextHead::NextToken) {
            m_decoder = writeDecoder(model, *family);
            readGenerationRules(model);
        } else {
            m_whyNotGenerating = writesNoText(model.head());
            m_facts.ends = {idInConfig(model.config()["eos_token_id"])};
        }
        if (m_facts.form == TextForm::EncoderDecoder) {
            m_facts.lead = {m_decoder.start};
            append(m_facts.lead, m_rules.forcedFirst);
        }
        m_facts.warnings = model.accountForEverything();
    });
}

void LanguageModel::readGenerationRules(const ModelFolder& model) {
    try {
        const ConfigView stated = readConfigView(model.source().file("generation_config.json"));
        m_rules =
            readDecodingRules(stated.exists() ? stated : ConfigView(model.config().json(), "config.json"),
                              !stated.exists(), m_facts.vocabularySize);
        m_facts.ends = m_rules.ends;
        tokenizer().decode({}); // it throws now, and not after the work, if its decoder is not built
    } catch (const Error& error) {
        m_whyNotGenerating = error;
    }
    if (m_rules.start != kNoToken) {
        m_decoder.start = m_rules.start;
    }
    if (m_rules.wouldSample) {
        m_facts.generationWarnings.emplace_back(
            "The model's config asks for sampling. Its likeliest text is written, as with do_sample=False.");
    }
}

const SubwordTokenizer& LanguageModel::tokenizer() const {
    if (!m_tokenizer) {
        throw lacksTokenizer(m_tokenizerFolder);
    }
    return *m_tokenizer;
}

const Decoder& LanguageModel::decoder() const {
    if (m_whyNotGenerating) {
        throw Error(*m_whyNotGenerating);
    }
    return m_decoder;
}

void LanguageModel::refuseUnfit(const Prompt& prompt, std::size_t line,
                                const std::optional<GenerationOptions>& options) const {
    const std::int64_t limit = m_facts.longestInput - (options && decoder().continuesPrompt() ? 1 : 0);
    if (std::ssize(prompt) > limit) {
        throw Error(fmt::format("line {} has {}, past the model's limit of {}", line,
                                formatCount(std::ssize(prompt), "token"), formatCount(limit)),
                    "Shorten it, or split it.");
    }
    if (const TokenId highest = std::ranges::max(prompt); highest >= m_facts.vocabularySize) {
        throw Error(fmt::format("line {} has the token {}, for which the model has no embedding", line,
                                inQuotes(vocabulary().token(highest))),
                    "Use the model's own tokenizer, or call resize_token_embeddings() before saving.");
    }
    if (options && mostNewTokens(decoder(), prompt, *options, m_rules) < 1) {
        throw Error(fmt::format("line {} leaves no room under the model's max_length of {}", line,
                                m_rules.mostTokens),
                    "Give --max-tokens.");
    }
}

std::vector<Prompt> LanguageModel::promptsFor(const std::vector<PromptText>& texts,
                                              const std::optional<GenerationOptions>& options) const {
    CachingTokenizer caching(tokenizer());
    const std::string prefix = options ? checkedUtf8(options->prefix) : "";
    std::vector<Prompt> prompts;
    for (const auto& [text, isRendered, line] : texts) {
        Prompt& prompt = prompts.emplace_back();
        if (trimmed(text).empty()) {
            continue;
        }
        append(prompt, isRendered ? Prompt() : tokenizer().opening);
        std::ranges::transform(caching.tokenize(isRendered ? text : prefix + text),
                               std::back_inserter(prompt), &Token::id);
        append(prompt, isRendered ? Prompt() : tokenizer().closing);
        if (!prompt.empty()) {
            refuseUnfit(prompt, line, options);
        }
    }
    return prompts;
}

Generated LanguageModel::withText(Generated generated) const {
    std::vector<TokenId> ids;
    std::ranges::transform(generated.tokens, std::back_inserter(ids), &GeneratedToken::id);
    generated.text = tokenizer().decode(ids);
    return generated;
}

std::vector<Generated> LanguageModel::generate(std::span<const Prompt> prompts,
                                               const GenerationOptions& options, const Progress& progress,
                                               const TextModel::TakeAnswer& showSoFar) const {
    const c10::InferenceMode noGradients;
    const Decoder& writer = decoder();
    TokenRows rows;
    std::ranges::copy_if(prompts, std::back_inserter(rows), std::not_fn(&Prompt::empty));
    std::vector<Generated> found = rows.empty()
                                       ? std::vector<Generated>()
                                       : searchBeams(writer, rows, options, m_rules, progress, showSoFar);
    std::vector<Generated> results(prompts.size());
    for (std::size_t index = 0, next = 0; index < prompts.size(); ++index) {
        if (!prompts[index].empty()) {
            results[index] = withText(std::move(found[next++]));
        }
    }
    return results;
}

std::vector<NamedTensor> LanguageModel::stateAfter(const Prompt& prompt,
                                                   std::span<const GeneratedToken> written,
                                                   const Progress& progress) const {
    TokenRows rows{prompt};
    DecoderState state = decoder().begin(rows, progress);
    std::ranges::transform(written, std::back_inserter(rows.front()), &GeneratedToken::id);
    decoder().advance(state, rows, progress);
    std::vector<NamedTensor> tensors;
    for (const NamedSlot& input : decoder().step.inputs) {
        if (state.contains(input.name)) {
            const FloatArray values = toFloatArray(state.at(input.name));
            tensors.push_back({input.name, tensorOf(DType::Float32, values.shape, values.values)});
        }
    }
    return tensors;
}

} // namespace loupe
