#include "core/base/error.h"
#include "core/base/json.h"
#include "core/tokenizer/stages/aligned_text.h"
#include "core/tokenizer/stages/stages.h"

#include <fmt/format.h>

namespace loupe {
namespace {

void readTemplate(const Json& description, SubwordTokenizer& tokenizer) {
    std::vector<TokenId>* side = &tokenizer.opening;
    for (const Json& item : description.at("single")) {
        if (item.contains("Sequence")) {
            side = &tokenizer.closing;
            continue;
        }
        const std::string token = textSetting(item.at("SpecialToken"), "id");
        if (!description.contains("special_tokens")) { // one of our own, written before the ids were known
            side->push_back(tokenizer.vocabulary.find(token));
            continue;
        }
        for (const Json& id : description.at("special_tokens").at(token).at("ids")) {
            side->push_back(wholeNumberIn(id));
        }
    }
}

void readPostProcessor(const Json& description, SubwordTokenizer& tokenizer, TokenizerStages& stages) {
    const std::string type = textSetting(description, "type");
    if (type == "TemplateProcessing") {
        readTemplate(description, tokenizer);
    } else if (type == "BertProcessing" || type == "RobertaProcessing") {
        tokenizer.opening.push_back(wholeNumberIn(description.at("cls").at(1)));
        tokenizer.closing.push_back(wholeNumberIn(description.at("sep").at(1)));
    } else if (type != "ByteLevel" && type != "Sequence" && !description.is_null()) {
        throw unsupportedPart("post-processor", type,
                              "TemplateProcessing, BertProcessing, RobertaProcessing and ByteLevel");
    }
    if (type == "ByteLevel" || type == "RobertaProcessing") {
        stages.trimsOffsets = settingOf(description, "trim_offsets", true);
        stages.addsPrefixSpace = settingOf(description, "add_prefix_space", true);
    }
    for (const Json& inner : member(description, "processors")) {
        readPostProcessor(inner, tokenizer, stages);
    }
}

void readAddedToken(const Json& description, Vocabulary& vocabulary, TokenizerStages& stages) {
    const std::string content = description.at("content");
    if (vocabulary.find(content) == kNoToken) {
        vocabulary.add(content, settingOf(description, "id", vocabulary.size()));
    }
    if (settingOf(description, "special", false)) {
        vocabulary.controls.insert(vocabulary.find(content));
    }
    if (!settingOf(description, "cut_out", true)) {
        return;
    }
    if (!settingOf(description, "normalized", false)) {
        return stages.rawTokens.add(content, vocabulary.find(content), description);
    }
    AlignedText normalized;
    AlignedText spare;
    normalized.append(content, {});
    stages.normalize(normalized, spare);
    stages.normalizedTokens.add(normalized.bytes, vocabulary.find(content), description);
}

} // namespace

void readTokenizerJson(const Json& json, SubwordTokenizer& tokenizer) {
    const auto stages = std::make_shared<TokenizerStages>();
    Vocabulary& vocabulary = tokenizer.vocabulary;
    try {
        stages->normalizers = makeNormalizers(member(json, "normalizer"));
        stages->splitters = makeSplitters(member(json, "pre_tokenizer"), vocabulary);
        stages->model = makeWordModel(json.at("model"), vocabulary);
        stages->decoders = makeDecoders(member(json, "decoder"));
        if (member(json, "clean_up_spaces") == true) {
            stages->decoders.emplace_back(cleanUpSpaces);
        }
        for (const Json& token : member(json, "added_tokens")) {
            readAddedToken(token, vocabulary, *stages);
        }
        readPostProcessor(member(json, "post_processor"), tokenizer, *stages);
        vocabulary.pad = vocabulary.find(textSetting(member(json, "padding"), "pad_token"));
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw Error(fmt::format("it is not a whole tokenizer: {}", message.substr(message.find(' ') + 1)),
                    "Save it again with save_pretrained().");
    }
    const auto isMissing = [&](TokenId id) { return id < 0 || id >= vocabulary.size(); };
    if (std::ranges::any_of(tokenizer.opening, isMissing) ||
        std::ranges::any_of(tokenizer.closing, isMissing)) {
        throw damagedFile("its post-processor adds an id that is not in its vocabulary");
    }
    tokenizer.stages = stages;
}

} // namespace loupe
