#include "core/text/input/column_names.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <vector>

namespace loupe {
namespace {

constexpr auto kCandidateWords = std::to_array<std::string_view>(
    {"candidate",    "cand",        "prediction",    "predicted",   "predict",         "pred",
     "hypothesis",   "hypotheses",  "hyp",           "generation",  "generated",       "generatedtext",
     "output",       "modeloutput", "modelresponse", "modelanswer", "generatedoutput", "generatedsummary",
     "systemoutput", "mt",          "response",      "completion"});

constexpr auto kReferenceWords = std::to_array<std::string_view>(
    {"reference", "ref", "target", "tgt", "gold", "groundtruth", "truth", "label", "expected", "answer"});

/// The likeliest last.
constexpr auto kSourceWords = std::to_array<std::string_view>(
    {"text", "context", "dialogue", "document", "article", "query", "instruction", "question", "prompt",
     "inputs", "input_text", "input", "src", "source_text", "source"});

/// Where OpenAI's and vLLM's answers stand.
constexpr auto kAnswerPaths =
    std::to_array<std::string_view>({"choices.0.message.content", "choices.0.text", "outputs.0.text"});

/// What may follow the word: a plural's s, or a number or a letter that tells several apart.
bool isNameEnding(std::string_view rest) {
    return rest.empty() || rest == "s" || rest == "text" || parseInteger(rest) ||
           (rest.size() == 1 && rest[0] >= 'a' && rest[0] <= 'd');
}

} // namespace

NamedRole roleOfName(std::string_view name) {
    std::string bare = lowerCase(trimmed(name));
    if (std::ranges::any_of(kAnswerPaths, [&](std::string_view path) { return bare.ends_with(path); })) {
        return {TextRole::Candidate, "choices"};
    }
    std::erase_if(
        bare, [](char letter) { return letter == '_' || letter == '.' || letter == '-' || letter == ' '; });
    const auto fits = [&](std::string_view word) {
        return bare.starts_with(word) && isNameEnding(bare.substr(word.size()));
    };
    if (const auto* word = std::ranges::find_if(kCandidateWords, fits); word != kCandidateWords.end()) {
        return {TextRole::Candidate, *word};
    }
    if (const auto* word = std::ranges::find_if(kReferenceWords, fits); word != kReferenceWords.end()) {
        return {TextRole::Reference, *word};
    }
    return {};
}

std::size_t sourceRank(std::string_view name) {
    const auto* word = std::ranges::find(kSourceWords, lowerCase(trimmed(name)));
    return word == kSourceWords.end() ? 0 : word - kSourceWords.begin() + 1;
}

bool mayNameReference(std::string_view name) {
    return isOneOf(lowerCase(trimmed(name)), "summary highlights caption captions transcript transcription");
}

bool isNamedLikeId(std::string_view name) {
    const std::string lower = lowerCase(trimmed(name));
    return isOneOf(split(lower, "_- ").back(), "id idx index uid guid uuid qid key");
}

std::string dottedPath(std::string_view path) {
    std::string dotted(path);
    std::ranges::replace(dotted, '[', '.');
    std::erase(dotted, ']');
    return dotted;
}

TextRole roleOfFileName(std::string_view fileName) {
    const std::string lower = lowerCase(fileName);
    const std::vector<std::string_view> parts = split(lower, "._- ");
    const auto has = [&](std::initializer_list<std::string_view> words) {
        return std::ranges::find_first_of(parts, words) != parts.end();
    };
    if (isNamedLikeReference(fileName)) {
        return TextRole::Reference;
    }
    if (has({"out", "sys", "system", "hypo", "hypos", "decoded", "generate"}) ||
        std::ranges::any_of(
            parts, [](std::string_view part) { return roleOfName(part).role == TextRole::Candidate; })) {
        return TextRole::Candidate;
    }
    return has({"src", "source", "sources", "input", "inputs", "prompts"}) ? TextRole::Source
                                                                           : TextRole::Unknown;
}

bool isNamedLikeReference(std::string_view fileName) {
    return std::ranges::any_of(split(fileName, "._- "), [](std::string_view part) {
        const NamedRole named = roleOfName(part); // a run may well be called label_smoothing
        return (named.role == TextRole::Reference && named.family != "label" && named.family != "answer") ||
               isSameName(part, "human");
    });
}

bool isSameName(std::string_view a, std::string_view b) {
    return lowerCase(trimmed(a)) == lowerCase(trimmed(b));
}

} // namespace loupe
