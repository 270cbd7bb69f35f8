#include "core/jobs/text/attribute_job.h"

#include "core/base/ledger.h"
#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/batch/transcript.h"
#include "core/checkpoint/extract.h"
#include "core/jobs/text_model_source.h"
#include "core/jobs/text_source.h"
#include "core/tensor/in_memory.h"

#include <cmath>
#include <future>
#include <numeric>

namespace loupe {
namespace {

void bindAttributeOptions(AttributeRequest& request, OptionTable& table) {
    table.text("MODEL", request.model, "", kTextModelHelp).required();
    table.text("TEXT", request.text, "", "A file with a text on each line, or JSONL; - for standard input")
        .required();
    table.text("--adapter", request.adapter, "ADAPTER", kAdapterHelp);
    bindChatOptions(request.chat, table);
    table.enumChoice("--device", request.device, kDeviceNames, kDeviceHelp);
    table.beginGroup("What is explained");
    table.text("--target", request.target, "INDEX|NAME",
               "A class, a tag or the next token; by default the likeliest");
    table.text("--answer", request.answer, "TEXT", "What the model has written already, before that token");
    table.number("--token", request.place, 0, INT32_MAX,
                 "The place of the token that is tagged or filled in, from 0");
    table.enumChoice("--of", request.options.score, kExplainedScoreNames,
                     "By default its logit. For a next token, log-probability is the more telling");
    table.enumChoice("--method", request.options.method, kTokenMethodNames,
                     "By default integrated-gradients");
    table.number("--steps", request.options.steps, 1, 5000, "Of integrated gradients").withDefault();
    table.beginGroup("Output");
    table.text("--attention", request.attention, "OUT.npy", "Every head's weights, as [layers, heads, T, T]");
    table.flag("--layers", request.readsLayers, "Add what each layer's output would predict");
    table.flag("--test", request.isTested, "Blank and restore tokens in the ranking's order, against chance");
}

/// The first text has the name itself, and later ones their line's number in it.
std::string attentionFileFor(const std::string& name, std::size_t line, bool isFirst) {
    const Path path = name;
    return isFirst ? name
                   : (path.parent_path() /
                      fmt::format("{}-{}{}", path.stem().string(), line, path.extension().string()))
                         .string();
}

Decision decisionFor(const AttributeRequest& request, const NamedTextModel& named, const Prompt& prompt,
                     std::size_t line, const Progress& progress) {
    const TextModelFacts& facts = named.facts();
    Decision decision{prompt};
    if (!request.answer.empty()) {
        decision.written =
            named.model->promptsFor({{request.answer, /*isRendered=*/true, line}}, {}, progress).front();
    }
    if (!request.target.empty()) {
        decision.target = named.outcomeNamed(request.target);
    }
    if (facts.head == TextHead::Tags || facts.head == TextHead::MaskedToken) {
        decision.place = request.place >= 0 ? request.place : firstMaskIn(prompt, facts);
        if (!decision.place) {
            throw Error(facts.head == TextHead::Tags
                            ? "this model tags every token, so one must be chosen"
                            : fmt::format("line {} has no {} for the model to fill in", line,
                                          facts.mask == kNoToken ? "mask" : named.nameOf(facts.mask)),
                        "Give a token's place with --token. They count from 0, with the special tokens.")
                .mendedBy("--token");
        }
    }
    return decision;
}

void refuseNeedlessOptions(const AttributeRequest& request, const TextModelFacts& facts) {
    if (!request.answer.empty() && facts.head != TextHead::NextToken) {
        throw Error("this model writes no answer", "Leave --answer out.", request.model);
    }
    if (request.place >= 0 && facts.head != TextHead::Tags && facts.head != TextHead::MaskedToken) {
        throw Error("this model decides once for the whole text", "Leave --token out.", request.model);
    }
    if (!request.attention.empty() && !request.attention.ends_with(".npy")) {
        throw Error("attention is written as a NumPy array", "End the name with .npy.", request.attention);
    }
}

JsonLine outcomeJson(const NamedTextModel& model, const Outcome& outcome) {
    return {{"index", outcome.index},
            {"label", model.nameOf(outcome.index)},
            {"probability", std::isnan(outcome.probability) ? JsonLine() : JsonLine(outcome.probability)},
            {"logit", outcome.logit}};
}

JsonLine outcomesJson(const NamedTextModel& model, const std::vector<Outcome>& outcomes) {
    JsonLine list = JsonLine::array();
    for (const Outcome& outcome : outcomes) {
        list.push_back(outcomeJson(model, outcome));
    }
    return list;
}

JsonLine trustJson(const TokenTrust& trust) {
    constexpr std::array kVerdicts{"passes", "mixed", "fails", "too-short"};
    return {{"verdict", kVerdicts.at(static_cast<std::size_t>(trust.verdict()))},
            {"counts", trust.counts},
            {"deletion", trust.deletion.byAttribution},
            {"random_deletion", trust.deletion.randomMean()},
            {"insertion", trust.insertion.byAttribution},
            {"random_insertion", trust.insertion.randomMean()}};
}

} // namespace

const Subcommand<AttributeRequest> kAttribute{
    "attribute", "Show which tokens spoke for a text model's class or next token", bindAttributeOptions};

std::vector<std::string> NamedTextModel::readable(std::span<const TokenId> ids) const {
    return readableTokens(
        {.starts = {0, std::ssize(ids)}, .ids = {ids.begin(), ids.end()}, .tokenizer = tokenizer}, 0);
}

std::string NamedTextModel::nameOf(std::int64_t outcome) const {
    if (!facts().scoresTokens()) {
        return facts().labels.at(outcome);
    }
    const Vocabulary& vocabulary = tokenizer->vocabulary;
    const std::array ids{static_cast<TokenId>(outcome)};
    return outcome < vocabulary.size() && vocabulary.token(outcome).starts_with("##")
               ? vocabulary.token(outcome)
               : readable(ids).front();
}

std::int64_t NamedTextModel::outcomeNamed(const std::string& name) const {
    if (const std::optional<std::int64_t> index = parseInteger(name)) {
        return *index;
    }
    if (!facts().scoresTokens()) {
        const std::vector<std::string>& labels = facts().labels;
        auto found = std::ranges::find(labels, name);
        found = found != labels.end() ? found : std::ranges::find(labels, lowerCase(name), lowerCase);
        if (found == labels.end()) {
            throw Error("the model has no class " + inQuotes(name),
                        fmt::format("It has {}.", listNames(labels, 12)))
                .mendedBy("--target");
        }
        return found - labels.begin();
    }
    if (const TokenId id = tokenizer->vocabulary.find(name); id != kNoToken) {
        return id;
    }
    CachingTokenizer caching(*tokenizer);
    std::vector<TokenId> pieces;
    std::ranges::transform(caching.tokenize(checkedUtf8(name)), std::back_inserter(pieces), &Token::id);
    std::erase(pieces, tokenizer->vocabulary.find("▁")); // SentencePiece adds it before a space
    if (pieces.size() != 1) {
        throw Error(
            fmt::format("{} is not one token, but {}", inQuotes(name), listNames(readable(pieces), 6)),
            "Give one of them. A word's token often begins with a space.")
            .mendedBy("--target");
    }
    return pieces.front();
}

NamedTextModel openNamedTextModel(const std::string& model, const std::string& adapter, Device device,
                                  const Progress& progress, double tokens) {
    NamedTextModel named;
    const TextModelSource source = locateTextModel(model, adapter, progress, named.warnings);
    progress.report("Loading the model");
    auto tokenizer = std::async(std::launch::async, openTokenizer, source.tokenizerFolder());
    named.model =
        std::make_shared<const TextModel>(source, deviceForTokens(device, source, tokens), progress);
    named.tokenizer = tokenizer.get();
    append(named.warnings, named.facts().warnings);
    return named;
}

std::optional<std::int64_t> firstMaskIn(const Prompt& prompt, const TextModelFacts& facts) {
    const auto mask = std::ranges::find(prompt, facts.mask);
    return facts.head != TextHead::MaskedToken || mask == prompt.end() ? std::nullopt
                                                                       : std::optional(mask - prompt.begin());
}

std::string doubtAboutSum(const TokenAttribution& attribution) {
    constexpr double kLargestMiss = 0.1;
    if (attribution.incompleteness() <= kLargestMiss) {
        return {};
    }
    return fmt::format("The attributions add up to {:.3g}, and should add up to {:.3g}: the integral has not "
                       "converged. Take more steps, or use occlusion.",
                       std::reduce(attribution.attributions.begin(), attribution.attributions.end(), 0.0),
                       *attribution.expectedSum);
}

void run(const AttributeRequest& request, const Progress& progress,
         const std::function<void(const NamedTextModel&, const AttributedText&)>& take) {
    std::vector<std::string> warnings;
    const TextSource source = fileOrSentence(request.text, progress, warnings);
    constexpr double kUsualPasses = 50;
    const double tokens = source.content ? static_cast<double>(source.content->size()) / kBytesInToken
                                         : tokensInFile(source.name);
    const NamedTextModel named =
        openNamedTextModel(request.model, request.adapter, request.device, progress, kUsualPasses * tokens);
    const TextModel& model = *named.model;
    refuseNeedlessOptions(request, model.facts());
    const ReadPrompts read = readPrompts(source, model, request.chat, {}, progress);
    const std::vector<Prompt> prompts =
        blaming(read.name, [&] { return model.promptsFor(read.texts, {}, progress); });
    append(warnings, named.warnings);
    append(warnings, read.warnings);

    std::vector<AttributedText> texts;
    for (std::size_t place = 0; place < prompts.size(); ++place) {
        if (const std::size_t line = read.texts[place].line; !prompts[place].empty()) {
            texts.push_back(
                {.line = line, .decision = decisionFor(request, named, prompts[place], line, progress)});
        }
    }
    if (texts.empty()) {
        throw Error("it has no text", "Write one text on each line.", read.name);
    }
    for (AttributedText& waiting : texts) {
        const bool isFirst = &waiting == texts.data();
        AttributedText text = std::move(waiting);
        if (!request.attention.empty()) {
            text.attentionFile = attentionFileFor(request.attention, text.line, isFirst);
            refuseToOverwrite(model.facts().files, {text.attentionFile});
            refuseToOverwrite({request.text}, {text.attentionFile});
            const FloatArray weights = model.attention(text.decision, {}, progress);
            writeNpy(tensorOf(DType::Float32, weights.shape, weights.values), text.attentionFile, progress);
        }
        text.attribution = model.attribute(text.decision, request.options, progress);
        text.decision.target = text.attribution.target.index;
        if (request.readsLayers) {
            text.inside = model.lookInside(text.decision, progress);
        }
        if (request.isTested) {
            text.trust = model.test(text.decision, text.attribution.attributions, progress);
        }
        text.warnings = warnings;
        take(named, text);
    }
}

JsonLine jsonOf(const NamedTextModel& model, const AttributedText& text, const TokenMethodOptions& options) {
    const TokenAttribution& found = text.attribution;
    const std::vector<TokenId> ids = text.decision.tokens();
    JsonLine result{{"line", text.line},
                    {"tokens", JsonLine::array()},
                    {"ids", ids},
                    {"method", kTokenMethodNames.at(static_cast<std::size_t>(options.method))},
                    {"of", kExplainedScoreNames.at(static_cast<std::size_t>(options.score))},
                    {"target", found.target.index},
                    {"target_label", model.nameOf(found.target.index)},
                    {"score", found.score},
                    {"predictions", outcomesJson(model, found.likeliest)},
                    {"attributions", found.attributions}};
    const Vocabulary& vocabulary = model.tokenizer->vocabulary;
    for (const TokenId id : ids) {
        result["tokens"].push_back(id < vocabulary.size() ? vocabulary.token(id) : "");
    }
    if (!found.logits.empty()) {
        result["logits"] = found.logits;
    }
    if (text.decision.place) {
        result["token"] = *text.decision.place;
    }
    if (found.expectedSum) {
        result["expected_sum"] = *found.expectedSum;
    }
    for (const LayerReading& layer : text.inside ? text.inside->layers : std::vector<LayerReading>()) {
        result["layers"].push_back({{"predictions", outcomesJson(model, layer.likeliest)},
                                    {"target", outcomeJson(model, layer.target)},
                                    {"target_rank", layer.targetRank}});
    }
    if (text.trust) {
        result["test"] = trustJson(*text.trust);
    }
    if (!text.attentionFile.empty()) {
        result["attention"] = text.attentionFile;
    }
    result["warnings"] = text.warnings;
    if (const std::string doubt = doubtAboutSum(found); !doubt.empty()) {
        result["warnings"].push_back(doubt);
    }
    return result;
}

} // namespace loupe
