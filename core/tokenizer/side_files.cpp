#include "core/tokenizer/side_files.h"

#include "core/base/text.h"
#include "core/tokenizer/stages/parts.h"

#include <fmt/format.h>

#include <map>
#include <utility>

namespace loupe {
namespace {

constexpr std::string_view kBertClasses =
    "bert distilbert electra mobilebert squeezebert convbert layoutlm ernie mpnet";
constexpr std::string_view kRobertaClasses = "roberta bart longformer led mvp";
constexpr const char* kQwenPattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

/// These concern padding, pairs, chats or loading, and never the ids of one text.
constexpr std::string_view kHarmlessTokenizerKeys =
    "_* *_file *_side *_length *_class chat_template* response_* auto_map backend errors is_local "
    "local_files_only name_or_path "
    "model_input_names max_len stride truncation* padding* pad_to_multiple_of pad_token_* use_fast "
    "fast_tokenizer from_slow "
    "use_default_system_prompt spaces_between_special_tokens sp_model_kwargs return_* trust_remote_code "
    "device_map revision "
    "model_specific_special_tokens trim_offsets offset mask_token_sent tokenizer_type";
/// Saving a tokenizer writes these into its tokenizer.json, and their classes read them from there.
constexpr std::string_view kKeysBuiltIn =
    "add_bos_token add_eos_token unk_id extra_ids  legacy legacy_behaviour "
    "keep_accents remove_space split_by_punct do_basic_tokenize "
    "never_split tokenize_chinese_chars strip_accents vocab_type "
    "src_lang tgt_lang language task predict_timestamps";

std::string classNameIn(const ConfigView& config, const Path& folder) {
    const Json model = readConfigView(folder / "config.json").json();
    const std::string stated = config.text("tokenizer_class", member(model, "tokenizer_class").is_string()
                                                                  ? textSetting(model, "tokenizer_class")
                                                                  : "");
    if (stated.empty()) {
        const std::string type =
            member(model, "model_type").is_string() ? textSetting(model, "model_type") : "";
        return type == "gpt_neo" || type == "gptj" || type == "opt" ? "gpt2" : type;
    }
    const std::string name = lowerCase(stated.substr(0, stated.find("Tokenizer")));
    return name.empty() || name == "pretrained" ? "generic" : name;
}

Json usualSpecialTokens(const std::string& name) {
    if (isOneOf(name, kRobertaClasses) || isOneOf(name, "mpnet xlmroberta xlm-roberta")) {
        return {{"bos_token", "<s>"},
                {"eos_token", "</s>"},
                {"cls_token", "<s>"},
                {"sep_token", "</s>"},
                {"unk_token", name == "mpnet" ? "[UNK]" : "<unk>"},
                {"pad_token", "<pad>"},
                {"mask_token", "<mask>"}};
    }
    if (name == "t5") {
        return {{"eos_token", "</s>"}, {"unk_token", "<unk>"}, {"pad_token", "<pad>"}};
    }
    if (isOneOf(name, kBertClasses)) {
        return {{"unk_token", "[UNK]"},
                {"sep_token", "[SEP]"},
                {"pad_token", "[PAD]"},
                {"cls_token", "[CLS]"},
                {"mask_token", "[MASK]"}};
    }
    if (name == "llama") {
        return {{"unk_token", "<unk>"}, {"bos_token", "<s>"}, {"eos_token", "</s>"}};
    }
    if (name == "gemma") {
        return {
            {"unk_token", "<unk>"}, {"bos_token", "<bos>"}, {"eos_token", "<eos>"}, {"pad_token", "<pad>"}};
    }
    if (name == "gpt2" || name == "qwen2") {
        return {{"unk_token", "<|endoftext|>"},
                {"eos_token", "<|endoftext|>"},
                {name == "gpt2" ? "bos_token" : "pad_token", "<|endoftext|>"}};
    }
    return Json::object();
}

std::string contentOfToken(const Json& token) {
    const Json& content = token.is_object() ? member(token, "content") : token;
    return content.is_string() ? content.get<std::string>() : "";
}

bool namesSpecialTokens(const std::string& key, const Json& value) {
    return (key.ends_with("_token") && !value.is_boolean()) || key == "additional_special_tokens" ||
           key == "extra_special_tokens";
}

/// Calls `visit` with each step of a stage, also inside sequences.
void forEachStep(Json& stage, const std::function<void(Json&)>& visit) {
    for (const char* list : {"normalizers", "pretokenizers", "decoders"}) {
        if (stage.contains(list)) {
            std::ranges::for_each(stage[list], [&](Json& inner) { forEachStep(inner, visit); });
        }
    }
    if (stage.is_object()) {
        visit(stage);
    }
}

} // namespace

SideFiles::SideFiles(const Path& folder)
    : m_config(readConfigView(folder / "tokenizer_config.json")),
      m_addedTokens(m_config["added_tokens_decoder"]), m_class(classNameIn(m_config, folder)),
      m_files{folder / "tokenizer_config.json", folder / "special_tokens_map.json",
              folder / "added_tokens.json", folder / "config.json"} {
    m_specialTokens = usualSpecialTokens(m_class);
    // The two older files count only where the config does not list the added tokens itself.
    const bool isOlder = m_addedTokens.is_null();
    for (const ConfigView& source :
         {m_config, isOlder ? readConfigView(folder / "special_tokens_map.json") : ConfigView()}) {
        for (const auto& [key, value] : source.json().items()) {
            if (namesSpecialTokens(key, value)) {
                m_specialTokens[key] = source[key];
            }
        }
    }
    const ConfigView added = isOlder ? readConfigView(folder / "added_tokens.json") : ConfigView();
    for (const auto& [token, id] : added.json().items()) {
        m_addedTokens[std::to_string(added.integer(token, 0))] = {{"content", token}};
    }
}

bool SideFiles::isBert() const {
    return isOneOf(m_class, kBertClasses);
}

void SideFiles::assumeBert(bool lowers) {
    m_class = "bert";
    m_lowers = lowers;
    const Json stated = std::exchange(m_specialTokens, usualSpecialTokens(m_class));
    m_specialTokens.update(stated);
}

Json SideFiles::specialToken(const char* role) const {
    return contentOfToken(member(m_specialTokens, role));
}

/// A role may be null.
Json SideFiles::templateOf(const char* openingRole, const char* closingRole) const {
    Json items = Json::array();
    const auto add = [&](const char* role) {
        if (role != nullptr && !contentOfToken(member(m_specialTokens, role)).empty()) {
            items.push_back({{"SpecialToken", {{"id", specialToken(role)}}}});
        }
    };
    add(openingRole);
    items.push_back({{"Sequence", "A"}});
    add(closingRole);
    return {{"type", "TemplateProcessing"}, {"single", items}};
}

void SideFiles::applyBert(Json& description) const {
    description["normalizer"] = {{"type", "BertNormalizer"},
                                 {"lowercase", m_config.flag("do_lower_case", m_lowers)},
                                 {"handle_chinese_chars", m_config.flag("tokenize_chinese_chars", true)},
                                 {"strip_accents", m_config["strip_accents"]}};
    description["pre_tokenizer"] = {{"type", "BertPreTokenizer"}};
    description["model"].update({{"type", "WordPiece"},
                                 {"continuing_subword_prefix", "##"},
                                 {"max_input_chars_per_word", 100},
                                 {"unk_token", specialToken("unk_token")}});
    description["decoder"] = {{"type", "WordPiece"}};
    description["post_processor"] = templateOf("cls_token", "sep_token");
}

void SideFiles::applyByteLevel(Json& description) const {
    const bool addsSpace = m_config.flag("add_prefix_space", false);
    const Json bytes{
        {"type", "ByteLevel"}, {"add_prefix_space", addsSpace}, {"use_regex", m_class != "qwen2"}};
    description["decoder"] = {{"type", "ByteLevel"}};
    description["normalizer"] = m_class == "qwen2" ? Json{{"type", "NFC"}} : Json();
    const Json words{{"type", "Split"}, {"pattern", {{"Regex", kQwenPattern}}}};
    description["pre_tokenizer"] =
        m_class == "qwen2" ? Json{{"type", "Sequence"}, {"pretokenizers", {words, bytes}}} : bytes;
    if (isOneOf(m_class, kRobertaClasses)) {
        const Json trimming{{"type", "ByteLevel"},
                            {"trim_offsets", m_config.flag("trim_offsets", true)},
                            {"add_prefix_space", addsSpace}};
        description["post_processor"] = {{"type", "Sequence"},
                                         {"processors", {trimming, templateOf("cls_token", "sep_token")}}};
    }
}

void SideFiles::applySentencePiece(Json& description) const {
    Json normalizer;
    forEachStep(description["normalizer"], [&](const Json& step) {
        normalizer = member(step, "type") == "Precompiled" ? step : normalizer;
    });
    const bool addsSpace = m_class == "t5" || m_config.flag("add_prefix_space", true);
    const Json spaces{{"type", "Metaspace"}, {"prepend_scheme", addsSpace ? "always" : "never"}};
    description["normalizer"] = normalizer;
    description["pre_tokenizer"] = {{"type", "Sequence"},
                                    {"pretokenizers", {{{"type", "WhitespaceSplit"}}, spaces}}};
    description["decoder"] = spaces;
    description["post_processor"] = templateOf(m_class == "t5" ? nullptr : "bos_token", "eos_token");
}

void SideFiles::applyToAnyClass(Json& description) const {
    if (m_class == "llama" && member(description["model"], "byte_fallback") == true) {
        const bool addsSpace = m_config.flag("add_prefix_space", true);
        const char* where = m_config.flag("legacy", false) ? "always" : "first";
        description["normalizer"] = nullptr;
        description["pre_tokenizer"] = {
            {"type", "Metaspace"}, {"prepend_scheme", addsSpace ? where : "never"}, {"split", false}};
        const Json spaces{{"type", "Replace"}, {"pattern", {{"String", "\u2581"}}}, {"content", " "}};
        const Json firstSpace{{"type", "Strip"}, {"content", " "}, {"start", addsSpace ? 1 : 0}};
        description["decoder"] = {
            {"type", "Sequence"},
            {"decoders", {spaces, {{"type", "ByteFallback"}}, {{"type", "Fuse"}}, firstSpace}}};
    } else if (const Json& addsSpace = m_config["add_prefix_space"];
               addsSpace.is_boolean() && m_class != "llama") {
        forEachStep(description["pre_tokenizer"], [&](Json& step) {
            if (step["type"] == "ByteLevel") {
                step["add_prefix_space"] = addsSpace;
            } else if (step["type"] == "Metaspace" &&
                       (addsSpace == false || step["prepend_scheme"] == "never")) {
                step["prepend_scheme"] = addsSpace == true ? "always" : "never";
            }
        });
    }
    if (m_class == "rembert") { // it saves its tokenizer.json without them
        description["post_processor"] = templateOf("cls_token", "sep_token");
    }
    if (m_class == "gptneox") {
        description["decoder"] = {{"type", "ByteLevel"}};
    }
    bool lowers = false;
    forEachStep(description["normalizer"], [&](const Json& step) {
        lowers = lowers || member(step, "type") == "Lowercase" || member(step, "lowercase") == true;
    });
    m_config.expect("do_lower_case", {lowers});
    m_config.ignore(m_class == "camembert" ? "do_lower_case" : ""); // it does not take it
}

void SideFiles::addTokens(Json& description) const {
    Json& added = description["added_tokens"];
    std::map<std::string, std::size_t> places;
    for (const Json& token : added) {
        places.emplace(contentOfToken(token), places.size());
    }
    const auto add = [&](const Json& token) -> Json& {
        const auto [place, isNew] = places.try_emplace(contentOfToken(token), added.size());
        if (isNew) {
            added.push_back(token.is_object() ? token : Json{{"content", token}});
        }
        return added[place->second];
    };
    std::map<std::int64_t, Json> byId;
    for (const auto& [id, token] : m_addedTokens.items()) {
        byId[parseInteger(id).value_or(0)] = token;
    }
    for (const auto& [id, token] : byId) {
        add(token).update(token);
    }
    const auto addSpecial = [&](const Json& token) {
        if (!contentOfToken(token).empty()) {
            add(token)["special"] = true;
        }
    };
    for (const char* role :
         {"bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"}) {
        addSpecial(member(m_specialTokens, role));
    }
    for (const auto& [role, value] : m_specialTokens.items()) {
        if (role.ends_with("_token")) {
            addSpecial(value);
        } else {
            std::ranges::for_each(value, addSpecial);
        }
    }
    const bool splitsSpecial = m_config.flag("split_special_tokens", false);
    for (Json& token : added) {
        const bool isSpecial = settingOf(token, "special", false);
        token["normalized"] = settingOf(token, "normalized", !isSpecial);
        token["cut_out"] = !isSpecial || !splitsSpecial;
    }
}

void SideFiles::applyTo(Json& description, bool isWhole) const {
    const std::string model = textSetting(description["model"], "type");
    const bool isByteLevel = m_class == "gpt2" || m_class == "qwen2" || isOneOf(m_class, kRobertaClasses);
    bool takesOtherKeys = false;
    if (isBert() && model != "BPE" && model != "Unigram") {
        applyBert(description);
    } else if (!isBert() && (isByteLevel || !isWhole) && description["model"].contains("merges")) {
        applyByteLevel(description);
    } else if (isOneOf(m_class, "t5 xlmroberta xlm-roberta") && model == "Unigram") {
        applySentencePiece(description);
    } else if (namesClass()) {
        takesOtherKeys = true;
        applyToAnyClass(description);
    }
    if (!isWhole && !description.contains("post_processor")) {
        description["post_processor"] =
            templateOf(m_config.flag("add_bos_token", false) ? "bos_token" : nullptr,
                       m_config.flag("add_eos_token", false) ? "eos_token" : nullptr);
    }
    addTokens(description);
    const bool cleansBpe =
        m_config.flag("clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output", false);
    description["clean_up_spaces"] = m_config.flag("clean_up_tokenization_spaces", false) &&
                                     (!description["model"].contains("merges") || cleansBpe);
    // A class that is built here takes no other key, and the generic one takes its whole pipeline from
    // tokenizer.json.
    m_config.ignore(takesOtherKeys ? kKeysBuiltIn : "*");
    m_config.ignore(kHarmlessTokenizerKeys);
}

void SideFiles::refuseUnapplied(bool isWhole) const {
    const auto* advice =
        "Save the tokenizer with save_pretrained(), which writes all that it does into a tokenizer.json.";
    const bool isBuilt =
        isBert() || isOneOf(m_class, kRobertaClasses) || isOneOf(m_class, "gpt2 qwen2 generic");
    if (!isWhole && !m_class.empty() && !isBuilt) {
        throw Error(fmt::format("its class is {}, whose rules are in Python's code and not in these files",
                                inQuotes(m_config.text("tokenizer_class", m_class))),
                    advice);
    }
    if (isWhole) {
        m_config.refuseUnread(advice);
    }
}

std::map<std::string, std::string> SideFiles::namedSpecialTokens() const {
    std::map<std::string, std::string> named;
    for (const Json* tokens : {&m_specialTokens, &member(m_specialTokens, "extra_special_tokens")}) {
        for (const auto& [role, token] : tokens->items()) {
            if (role.ends_with("_token") && !contentOfToken(token).empty()) {
                named[role] = contentOfToken(token);
            }
        }
    }
    return named;
}

void SideFiles::assignRoles(Vocabulary& vocabulary) const {
    for (const auto& [key, role] : {std::pair{"pad_token", &vocabulary.pad},
                                    {"bos_token", &vocabulary.bos},
                                    {"eos_token", &vocabulary.eos}}) {
        const std::string token = specialToken(key);
        *role = token.empty() ? *role : vocabulary.find(token);
    }
    vocabulary.guessRoles();
}

} // namespace loupe
