#include "core/text/tokens/porter.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace loupe {
namespace {

struct SuffixRule {
    std::string_view suffix;
    std::string_view replacement;
};

constexpr auto kIrregular = std::to_array<SuffixRule>({{"skies", "sky"},
                                                       {"dying", "die"},
                                                       {"lying", "lie"},
                                                       {"tying", "tie"},
                                                       {"news", "news"},
                                                       {"howe", "howe"},
                                                       {"innings", "inning"},
                                                       {"inning", "inning"},
                                                       {"outings", "outing"},
                                                       {"outing", "outing"},
                                                       {"cannings", "canning"},
                                                       {"canning", "canning"},
                                                       {"proceed", "proceed"},
                                                       {"exceed", "exceed"},
                                                       {"succeed", "succeed"}});

constexpr auto kDoubleSuffixes = std::to_array<SuffixRule>(
    {{"ational", "ate"}, {"tional", "tion"}, {"enci", "ence"}, {"anci", "ance"},   {"izer", "ize"},
     {"bli", "ble"},     {"entli", "ent"},   {"eli", "e"},     {"ousli", "ous"},   {"ization", "ize"},
     {"ation", "ate"},   {"ator", "ate"},    {"alism", "al"},  {"iveness", "ive"}, {"fulness", "ful"},
     {"ousness", "ous"}, {"aliti", "al"},    {"iviti", "ive"}, {"biliti", "ble"},  {"fulli", "ful"}});

constexpr auto kDerivations = std::to_array<SuffixRule>({{"icate", "ic"},
                                                         {"ative", ""},
                                                         {"alize", "al"},
                                                         {"iciti", "ic"},
                                                         {"ical", "ic"},
                                                         {"ful", ""},
                                                         {"ness", ""}});

constexpr auto kLastSuffixes = std::to_array<SuffixRule>({{"al"},
                                                          {"ance"},
                                                          {"ence"},
                                                          {"er"},
                                                          {"ic"},
                                                          {"able"},
                                                          {"ible"},
                                                          {"ant"},
                                                          {"ement"},
                                                          {"ment"},
                                                          {"ent"},
                                                          {"ou"},
                                                          {"ism"},
                                                          {"ate"},
                                                          {"iti"},
                                                          {"ous"},
                                                          {"ive"},
                                                          {"ize"}});

/// What Porter's conditions ask about a stem.
struct Stem {
    int measure = 0; ///< how often a consonant follows a vowel
    bool hasVowel = false;
    bool endsInConsonant = false;
    bool endsInShortSyllable = false;
};

Stem stemBefore(std::string_view word, std::size_t suffixLength) {
    word.remove_suffix(suffixLength);
    Stem stem;
    unsigned consonants = 0; // a bit for each letter, the last lowest
    for (const char letter : word) {
        const bool isVowel = letter == 'a' || letter == 'e' || letter == 'i' || letter == 'o' ||
                             letter == 'u' || (letter == 'y' && stem.endsInConsonant);
        stem.measure += !isVowel && stem.hasVowel && !stem.endsInConsonant ? 1 : 0;
        stem.hasVowel |= isVowel;
        stem.endsInConsonant = !isVowel;
        consonants = consonants << 1U | (isVowel ? 0U : 1U);
    }
    stem.endsInShortSyllable = word.size() == 2 ? consonants == 0b01
                                                : (consonants & 0b111U) == 0b101 && word.back() != 'w' &&
                                                      word.back() != 'x' && word.back() != 'y';
    return stem;
}

/// Only the first rule whose suffix fits is tried.
void applyFirstRule(std::string& word, std::span<const SuffixRule> rules, int leastMeasure) {
    for (const auto& [suffix, replacement] : rules) {
        if (word.ends_with(suffix.back()) && word.ends_with(suffix)) {
            if (stemBefore(word, suffix.size()).measure >= leastMeasure) {
                word.replace(word.size() - suffix.size(), suffix.size(), replacement);
            }
            return;
        }
    }
}

void removePlural(std::string& word) {
    if (word.ends_with("sses") || (word.ends_with("ies") && word.size() != 4)) {
        word.resize(word.size() - 2);
    } else if (word.ends_with('s') && !word.ends_with("ss")) {
        word.pop_back();
    }
}

void mendBareStem(std::string& word) {
    const Stem stem = stemBefore(word, 0);
    if (word.size() > 1 && word.back() == word[word.size() - 2] && stem.endsInConsonant) {
        word.resize(word.size() - (word.back() == 'l' || word.back() == 's' || word.back() == 'z' ? 0 : 1));
    } else if (word.ends_with("at") || word.ends_with("bl") || word.ends_with("iz") ||
               (stem.measure == 1 && stem.endsInShortSyllable)) {
        word += 'e';
    }
}

void removeParticiple(std::string& word) {
    if (word.ends_with("ied")) {
        word.resize(word.size() - (word.size() == 4 ? 1 : 2));
    } else if (word.ends_with("eed")) {
        word.resize(word.size() - (stemBefore(word, 3).measure > 0 ? 1 : 0));
    } else if (word.ends_with("ed") || word.ends_with("ing")) {
        const std::size_t length = word.ends_with("ed") ? 2 : 3;
        if (stemBefore(word, length).hasVowel) {
            word.resize(word.size() - length);
            mendBareStem(word);
        }
    }
}

void shortenDoubleSuffix(std::string& word) {
    if (word.ends_with("alli") && stemBefore(word, 4).measure > 0) {
        word.resize(word.size() - 2);
    }
    if (word.ends_with("logi") && stemBefore(word, 3).measure > 0) {
        word.pop_back();
    } else {
        applyFirstRule(word, kDoubleSuffixes, 1);
    }
}

void tidyEnding(std::string& word) {
    if (word.ends_with('e')) {
        const Stem stem = stemBefore(word, 1);
        word.resize(word.size() -
                    (stem.measure > 1 || (stem.measure == 1 && !stem.endsInShortSyllable) ? 1 : 0));
    }
    if (word.ends_with("ll") && stemBefore(word, 1).measure > 1) {
        word.pop_back();
    }
}

} // namespace

void stemPorter(std::string& word) {
    if (const auto* fixed = std::ranges::find(kIrregular, word, &SuffixRule::suffix);
        fixed != kIrregular.end()) {
        word = fixed->replacement;
        return;
    }
    removePlural(word);
    removeParticiple(word);
    if (word.size() > 2 && word.back() == 'y' && stemBefore(word, 1).endsInConsonant) {
        word.back() = 'i';
    }
    shortenDoubleSuffix(word);
    applyFirstRule(word, kDerivations, 1);
    if (word.ends_with("sion") || word.ends_with("tion")) {
        word.resize(word.size() - (stemBefore(word, 3).measure > 1 ? 3 : 0));
    } else {
        applyFirstRule(word, kLastSuffixes, 2);
    }
    tidyEnding(word);
}

} // namespace loupe
