#include "core/text/input/column_names.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <vector>

namespace loupe {
namespace {

constexpr auto kCandidateWords = std::to_array<std::string_view>(
    {"candidate", "cand", "prediction", "predicted", "predict", "pred", "hypothesis", "hypotheses", "hyp",
     "generation", "generated", "generatedtext", "output", "modeloutput", "systemoutput", "mt", "response",
     "completion"});

constexpr auto kReferenceWords = std::to_array<std::string_view>(
    {"reference", "ref", "target", "tgt", "gold", "groundtruth", "truth", "label", "expected", "answer"});

/// What may follow the word: a plural's s, or a number or a letter that tells several apart.
bool isNameEnding(std::string_view rest) {
    return rest.empty() || rest == "s" || rest == "text" || parseInteger(rest) ||
           (rest.size() == 1 && rest[0] >= 'a' && rest[0] <= 'd');
}

} // namespace

NamedRole roleOfName(std::string_view name) {
    std::string bare = lowerCase(trimmed(name));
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

bool isNamedLikeReference(std::string_view fileName) {
    return std::ranges::any_of(split(fileName, "._- "), [](std::string_view part) {
        const NamedRole named = roleOfName(part); // a run may well be called label_smoothing
        return named.role == TextRole::Reference && named.family != "label" && named.family != "answer";
    });
}

bool isSameName(std::string_view a, std::string_view b) {
    return lowerCase(trimmed(a)) == lowerCase(trimmed(b));
}

} // namespace loupe
