#include "core/generation/text_families.h"

#include "core/base/config_view.h"
#include "core/base/text.h"
#include "core/checkpoint/model_type.h"
#include "core/tokenizer/tokenizer.h"

namespace loupe {
namespace {

constexpr std::array<TextFamily, 16> kTextFamilies{{{"bert", "BERT", TextForm::Encoder},
                                                    {"roberta", "RoBERTa", TextForm::Encoder},
                                                    {"xlm-roberta", "XLM-R", TextForm::Encoder},
                                                    {"camembert", "CamemBERT", TextForm::Encoder},
                                                    {"distilbert", "DistilBERT", TextForm::Encoder},
                                                    {"gpt2", "GPT-2", TextForm::Decoder},
                                                    {"llama", "Llama", TextForm::Decoder},
                                                    {"smollm3", "SmolLM3", TextForm::Decoder},
                                                    {"mistral", "Mistral", TextForm::Decoder},
                                                    {"qwen2", "Qwen2", TextForm::Decoder},
                                                    {"qwen3", "Qwen3", TextForm::Decoder},
                                                    {"gemma2", "Gemma 2", TextForm::Decoder},
                                                    {"gemma3_text", "Gemma 3", TextForm::Decoder},
                                                    {"gemma3", "Gemma 3", TextForm::Decoder},
                                                    {"t5", "T5", TextForm::EncoderDecoder},
                                                    {"bart", "BART", TextForm::EncoderDecoder}}};

std::optional<TextHead> headOfTask(const Json& adapterConfig) {
    const Json& task = member(adapterConfig, "task_type");
    if (task == "SEQ_CLS" || task == "TOKEN_CLS") {
        return task == "SEQ_CLS" ? TextHead::Classes : TextHead::Tags;
    }
    if (task == "CAUSAL_LM" || task == "SEQ_2_SEQ_LM") {
        return TextHead::NextToken;
    }
    return task.is_null() ? std::nullopt : std::optional(TextHead::Other);
}

} // namespace

std::span<const TextFamily> textFamilies() {
    return kTextFamilies;
}

const TextFamily* findTextFamily(std::string_view type) {
    const auto* found = std::ranges::find(kTextFamilies, type, &TextFamily::type);
    return found == kTextFamilies.end() ? nullptr : found;
}

Path TextModelSource::tokenizerFolder() const {
    const bool adapterHasOne = !adapter.empty() && looksLikeTokenizer(folderOfModel(adapter));
    return folderOfModel(adapterHasOne ? adapter : model);
}

Path TextModelSource::file(const char* name) const {
    const bool adapterHasIt = !adapter.empty() && isFile(folderOfModel(adapter) / name);
    return folderOfModel(adapterHasIt ? adapter : model) / name;
}

std::vector<TokenId> TextModelSource::stopTokens() const {
    const ConfigView stated = readConfigView(file("generation_config.json"));
    const ConfigView config = stated.exists() ? stated : readConfigView(file("config.json"));
    std::vector<TokenId> stops;
    for (const Json& id : config["eos_token_id"]) {
        if (id.is_number_integer() && id >= 0 && id < kMostTokens) {
            stops.push_back(id);
        }
    }
    return stops;
}

bool isTaggerClass(std::string_view name) {
    return contains(name, "token") || contains(name, "crf") || contains(name, "forner");
}

TextHead textHeadOf(const TextFamily& family, const Json& config, const Json& adapterConfig) {
    if (const std::optional<TextHead> ofTask = headOfTask(adapterConfig)) {
        return *ofTask;
    }
    // An adapter without a task names the class that it was put on.
    const Json& adapted = member(member(adapterConfig, "auto_mapping"), "base_model_class");
    const std::string name =
        lowerCase((adapted.is_null() ? member(config, "architectures") : adapted).dump());
    if (contains(name, "forsequenceclassification")) {
        return TextHead::Classes;
    }
    if (isTaggerClass(name)) {
        return TextHead::Tags;
    }
    if (family.form == TextForm::Encoder) {
        return contains(name, "formaskedlm") || contains(name, "forpretraining") ? TextHead::MaskedToken
                                                                                 : TextHead::Other;
    }
    return contains(name, "forquestionanswering") || contains(name, "encodermodel") ? TextHead::Other
                                                                                    : TextHead::NextToken;
}

TextHead headOfFolder(const Path& path) {
    try {
        if (isAdapterFolder(path)) {
            return headOfTask(readJsonFile(path / "adapter_config.json")).value_or(TextHead::Other);
        }
        const TextFamily* family = findTextFamily(transformersTypeOf(path));
        return family == nullptr ? TextHead::Other
                                 : textHeadOf(*family, readJsonFile(folderOfModel(path) / "config.json"), {});
    } catch (const Error&) {
        return TextHead::Other;
    }
}

bool isAdapterFolder(const Path& path) {
    return isFile(path / "adapter_config.json") && !isFile(path / "config.json");
}

} // namespace loupe
