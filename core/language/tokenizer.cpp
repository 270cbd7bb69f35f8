#include "core/language/tokenizer.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/language/tokenizer/aligned_text.h"
#include "core/language/tokenizer/stages.h"

#include <ranges>

namespace loupe {
namespace {

constexpr std::uint64_t kMostTokenizerBytes = 256U << 20U;

Path tokenizerFileIn(const Path& folder) {
    for (const char* name : {"tokenizer.json", "vocab.txt", "vocab.json"}) {
        if (isFile(folder / name)) {
            return folder / name;
        }
    }
    return {};
}

void useWholeWords(SubwordTokenizer& tokenizer) {
    tokenizer.stages = std::make_shared<TokenizerStages>(
        TokenizerStages{.splitters = makeSplitters({{"type", "WhitespaceSplit"}}, tokenizer.vocabulary),
                        .model = wholeWordsOver(tokenizer.vocabulary),
                        .modelIsCostly = false});
    tokenizer.description = "whole words";
}

/// BERT's vocab.txt stands for its whole tokenizer.
void useBertPieces(SubwordTokenizer& tokenizer, const Json& config) {
    Vocabulary& vocabulary = tokenizer.vocabulary;
    const auto stages = std::make_shared<TokenizerStages>();
    bool hasCapitals = false;
    for (TokenId id = 0; id < vocabulary.size(); ++id) {
        const std::string& token = vocabulary.token(id);
        if (id == vocabulary.pad || id == vocabulary.unknown || id == vocabulary.bos ||
            id == vocabulary.eos || token == "[MASK]") {
            stages->rawTokens.add(token, id, {});
        }
        hasCapitals = hasCapitals || (!vocabulary.isSpecial(id) && lowerCase(token) != token);
    }
    const bool lowers = settingOf(config, "do_lower_case", !hasCapitals);
    stages->normalizers = makeNormalizers({{"type", "BertNormalizer"},
                                           {"lowercase", lowers},
                                           {"strip_accents", member(config, "strip_accents")}});
    stages->splitters = makeSplitters({{"type", "BertPreTokenizer"}}, vocabulary);
    stages->model = wordPieceOver(vocabulary, "##", 100);
    tokenizer.stages = stages;
    tokenizer.opening = {vocabulary.bos};
    tokenizer.closing = {vocabulary.eos};
    tokenizer.description = lowers ? "BERT's WordPiece, in lower case" : "BERT's WordPiece";
}

bool isBertVocabulary(const Vocabulary& vocabulary) {
    const auto isContinuation = [&](std::int64_t id) {
        return vocabulary.token(id).size() > 2 && vocabulary.token(id).starts_with("##");
    };
    return vocabulary.find("[CLS]") != kNoToken && vocabulary.find("[SEP]") != kNoToken &&
           std::ranges::any_of(std::views::iota(std::int64_t{0}, vocabulary.size()), isContinuation);
}

/// GPT-2's vocab.json and merges.txt, described as a tokenizer.json would.
Json gpt2Description(Json tokens, const Path& merges) {
    Json model{{"type", "BPE"}, {"vocab", std::move(tokens)}, {"merges", Json::array()}};
    const std::string text = readTextFile(merges);
    for (const std::string_view line : split(text, "\r\n")) {
        if (!line.empty()) {
            model["merges"].push_back(line);
        }
    }
    Json added = Json::array();
    if (model["vocab"].contains("<|endoftext|>")) {
        added.push_back({{"content", "<|endoftext|>"}, {"special", true}});
    }
    return {{"added_tokens", added},
            {"pre_tokenizer", {{"type", "ByteLevel"}, {"add_prefix_space", false}}},
            {"model", std::move(model)}};
}

void readRoles(const Json& config, Vocabulary& vocabulary) {
    for (const auto& [key, role] : {std::pair{"pad_token", &vocabulary.pad},
                                    {"bos_token", &vocabulary.bos},
                                    {"eos_token", &vocabulary.eos}}) {
        const Json& named =
            member(config, key).is_object() ? member(member(config, key), "content") : member(config, key);
        *role = named.is_string() ? vocabulary.find(named.get<std::string>()) : *role;
    }
    vocabulary.guessRoles();
}

void readTokenizer(const Path& file, SubwordTokenizer& tokenizer) {
    const Path configFile = Path(file).replace_filename("tokenizer_config.json");
    const Path merges = Path(file).replace_filename("merges.txt");
    const Json config = isFile(configFile) ? readJsonFile(configFile) : Json();
    tokenizer.files = {file, configFile, merges};
    Json json = lowerCase(file.extension().string()) == ".json"
                    ? parseJson(checkedUtf8(readWholeFile(file, kMostTokenizerBytes)), "it")
                    : Json();
    if (file.filename() == "vocab.json" && isFile(merges)) {
        json = gpt2Description(std::move(json), merges);
    }
    if (member(json, "model").is_object()) {
        readTokenizerJson(json, tokenizer);
        readRoles(config, tokenizer.vocabulary);
        tokenizer.description = settingOf<std::string>(json["model"], "type", "subwords");
        return;
    }
    tokenizer.vocabulary = readTokenList(file);
    readRoles(config, tokenizer.vocabulary);
    isBertVocabulary(tokenizer.vocabulary) ? useBertPieces(tokenizer, config) : useWholeWords(tokenizer);
}

} // namespace

std::shared_ptr<const SubwordTokenizer> openTokenizer(const Path& path) {
    const Path file = isFolder(path) ? tokenizerFileIn(path) : path;
    if (file.empty() || file.extension() == ".model") {
        throw Error(file.empty() ? "the folder has no tokenizer.json, vocab.txt or vocab.json"
                                 : "SentencePiece's own files are not read",
                    "Save the tokenizer with save_pretrained(), which writes a tokenizer.json.", path);
    }
    auto tokenizer = std::make_shared<SubwordTokenizer>();
    blaming(file, [&] { readTokenizer(file, *tokenizer); });
    if (tokenizer->vocabulary.size() == 0) {
        throw Error("it has no tokens", "Check that it is the right file.", file);
    }
    return tokenizer;
}

bool looksLikeTokenizer(const Path& path) {
    const std::string name = lowerCase(path.filename().string());
    if (isFolder(path)) {
        return !tokenizerFileIn(path).empty();
    }
    try {
        return contains(name, "vocab") || name.starts_with("dict.") || name.ends_with("tokenizer.json") ||
               (name.ends_with(".json") && contains(openFile(path).head(1024), "\"added_tokens\""));
    } catch (const Error&) {
        return false;
    }
}

std::shared_ptr<const SubwordTokenizer> wholeWordTokenizer(Vocabulary vocabulary) {
    auto tokenizer = std::make_shared<SubwordTokenizer>(SubwordTokenizer{std::move(vocabulary)});
    tokenizer->vocabulary.guessRoles();
    useWholeWords(*tokenizer);
    return tokenizer;
}

void forEachSpacedWord(std::string_view text, const std::function<void(std::string_view)>& take) {
    for (std::size_t begin = 0, at = 0; at <= text.size();) {
        const Letter letter = at < text.size() ? letterAt(text, at) : Letter{' '};
        if (isWhiteSpace(letter.code) && at > begin) {
            take(text.substr(begin, at - begin));
        }
        at += letter.bytes;
        begin = isWhiteSpace(letter.code) ? at : begin;
    }
}

} // namespace loupe
