#include "core/tokenizer/tokenizer.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/tokenizer/side_files.h"
#include "core/tokenizer/stages/aligned_text.h"
#include "core/tokenizer/stages/stages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

bool hasCapitals(const Vocabulary& vocabulary) {
    return std::ranges::any_of(std::views::iota(std::int64_t{0}, vocabulary.size()), [&](std::int64_t id) {
        return !vocabulary.isSpecial(id) && lowerCase(vocabulary.token(id)) != vocabulary.token(id);
    });
}

bool isBertVocabulary(const Vocabulary& vocabulary) {
    const auto isContinuation = [&](std::int64_t id) {
        return vocabulary.token(id).size() > 2 && vocabulary.token(id).starts_with("##");
    };
    return vocabulary.find("[CLS]") != kNoToken && vocabulary.find("[SEP]") != kNoToken &&
           std::ranges::any_of(std::views::iota(std::int64_t{0}, vocabulary.size()), isContinuation);
}

/// A vocab.json and its merges.txt, described as a tokenizer.json would.
Json bpeDescription(Json tokens, const Path& merges, const SideFiles& sides) {
    Json model{{"type", "BPE"}, {"vocab", std::move(tokens)}, {"merges", Json::array()}};
    const std::string text = readTextFile(merges);
    for (const std::string_view line : split(text, "\r\n")) {
        if (!line.empty()) {
            model["merges"].push_back(line);
        }
    }
    Json added = Json::array();
    if (!sides.namesClass() && model["vocab"].contains("<|endoftext|>")) {
        added.push_back({{"content", "<|endoftext|>"}, {"special", true}});
    }
    return {{"added_tokens", added}, {"model", std::move(model)}};
}

void readTokenizer(const Path& file, SubwordTokenizer& tokenizer) {
    SideFiles sides(file.parent_path());
    const Path merges = Path(file).replace_filename("merges.txt");
    tokenizer.files = sides.files();
    tokenizer.files.insert(tokenizer.files.begin(), {file, merges});
    Json json = suffixOf(file) == ".json"
                    ? parseJson(decodedText(readWholeFile(file, kMostTokenizerBytes)), "it")
                    : Json();
    const bool isWhole = member(json, "model").is_object();
    if (!isWhole && file.filename() == "vocab.json" && isFile(merges)) {
        json = bpeDescription(std::move(json), merges, sides);
    } else if (!isWhole) {
        tokenizer.vocabulary = readTokenList(file);
        const bool isModels = file.stem() == "vocab"; // any other list only happens to lie in the folder
        const bool isStatedBert = isModels && sides.isBert();
        const bool looksLikeBert =
            !isStatedBert && (!isModels || !sides.namesClass()) && isBertVocabulary(tokenizer.vocabulary);
        if (looksLikeBert) {
            sides.assumeBert(!hasCapitals(tokenizer.vocabulary));
        }
        json = isStatedBert || looksLikeBert ? Json{{"model", {{"vocab", Json::object()}}}} : Json();
    }
    if (json.is_null()) {
        useWholeWords(tokenizer);
    } else {
        sides.applyTo(json, isWhole);
        readTokenizerJson(json, tokenizer);
        tokenizer.description = settingOf<std::string>(json["model"], "type", "subwords");
        if (!isWhole && sides.isBert()) {
            tokenizer.description = member(json["normalizer"], "lowercase") == true
                                        ? "BERT's WordPiece, in lower case"
                                        : "BERT's WordPiece";
        }
    }
    sides.assignRoles(tokenizer.vocabulary);
    try {
        if (isWhole || file.stem() == "vocab") {
            sides.refuseUnapplied(isWhole);
        }
    } catch (const Error& error) {
        tokenizer.whyNotEncoding = error.about(file);
    }
}

} // namespace

std::string SubwordTokenizer::decode(std::span<const TokenId> ids) const {
    std::vector<std::string> pieces;
    for (const TokenId id : ids) {
        if (id < vocabulary.size() && !vocabulary.controls.contains(id)) {
            pieces.push_back(vocabulary.token(id));
        }
    }
    for (const DecoderStep& step : stages->decoders) {
        step(pieces);
    }
    return fmt::format("{}", fmt::join(pieces, ""));
}

Error lacksTokenizer(const Path& path) {
    return Error(isFolder(path) ? "the folder has no tokenizer.json, vocab.txt or vocab.json"
                                : "SentencePiece's own files are not read",
                 "Save the tokenizer with save_pretrained(), which writes a tokenizer.json.", path);
}

std::shared_ptr<const SubwordTokenizer> openTokenizer(const Path& path) {
    const Path file = isFolder(path) ? tokenizerFileIn(path) : path;
    if (file.empty() || file.extension() == ".model") {
        throw lacksTokenizer(path);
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
