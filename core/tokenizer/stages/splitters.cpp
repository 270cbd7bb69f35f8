#include "core/base/json.h"
#include "core/tokenizer/stages/aligned_text.h"
#include "core/tokenizer/stages/parts.h"
#include "core/tokenizer/stages/pattern.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <utility>

namespace loupe {
namespace {

/// What becomes of the matches.
enum class Behaviour { Removed, Isolated, MergedWithPrevious, MergedWithNext, Contiguous };
using Finder = std::function<void(const AlignedText&, ByteSpan, std::vector<ByteSpan>& matches)>;

Behaviour behaviourOf(const Json& description) {
    constexpr std::array<std::string_view, 5> kNames{"Removed", "Isolated", "MergedWithPrevious",
                                                     "MergedWithNext", "Contiguous"};
    const std::string name = settingOf<std::string>(description, "behavior", "Isolated");
    const auto* found = std::ranges::find(kNames, name);
    if (found == kNames.end()) {
        throw unsupportedPart("split behaviour", name, fmt::format("{}", fmt::join(kNames, ", ")));
    }
    return static_cast<Behaviour>(found - kNames.begin());
}

template <class Test>
Finder lettersThat(Test test) {
    return [test](const AlignedText& text, ByteSpan word, std::vector<ByteSpan>& matches) {
        text.forEachLetter(word, [&](std::int32_t code, ByteSpan letter) {
            if (test(code)) {
                matches.push_back(letter);
            }
        });
    };
}

Finder matchesOf(const Pattern& pattern) {
    return std::bind_front(&Pattern::findAll, pattern);
}

void cutWord(ByteSpan word, const std::vector<ByteSpan>& matches, Behaviour behaviour, bool inverts,
             std::vector<ByteSpan>& out) {
    const std::size_t first = out.size();
    bool lastMatched = false;
    const auto add = [&](ByteSpan part, bool matched) {
        const bool joins =
            out.size() > first && ((behaviour == Behaviour::MergedWithPrevious && matched && !lastMatched) ||
                                   (behaviour == Behaviour::MergedWithNext && !matched && lastMatched) ||
                                   (behaviour == Behaviour::Contiguous && matched == lastMatched));
        if (joins) {
            out.back().end = part.end;
        } else if (!matched || behaviour != Behaviour::Removed) {
            out.push_back(part);
        }
        lastMatched = matched;
    };
    std::size_t at = word.begin;
    for (const ByteSpan match : matches) {
        if (at < match.begin) {
            add({at, match.begin}, inverts);
        }
        add(match, !inverts);
        at = match.end;
    }
    if (at < word.end) {
        add({at, word.end}, inverts);
    }
    out.erase(std::remove_if(out.begin() + static_cast<std::ptrdiff_t>(first), out.end(),
                             [](ByteSpan part) { return part.begin == part.end; }),
              out.end());
}

Splitter cutting(const Finder& find, Behaviour behaviour, bool inverts = false) {
    return [=](Words& words, Words& spare) {
        thread_local std::vector<ByteSpan> matches;
        spare.spans.clear();
        for (const ByteSpan word : words.spans) {
            matches.clear();
            find(words.text, word, matches);
            cutWord(word, matches, behaviour, inverts, spare.spans);
        }
        words.spans.swap(spare.spans);
    };
}

/// `rewrite(text, word, out)` appends the word's new form.
template <class Rewrite>
Splitter rewriting(const Rewrite& rewrite) {
    return [rewrite](Words& words, Words& spare) {
        spare.text.clear();
        for (ByteSpan& word : words.spans) {
            const std::size_t begin = spare.text.bytes.size();
            rewrite(words.text, word, spare.text);
            word = {begin, spare.text.bytes.size()};
        }
        std::swap(words.text, spare.text);
    };
}

bool isPunctuationMark(std::int32_t code) {
    if (code < 0x80) {
        return code > ' ' && code < 0x7F && (code < '0' || code > '9') &&
               ((code | 0x20) < 'a' || (code | 0x20) > 'z');
    }
    return utf8proc_category_string(code)[0] == 'P';
}

Splitter atWhiteSpace() {
    return cutting(lettersThat([](std::int32_t code) { return isWhiteSpace(code); }), Behaviour::Removed);
}

std::vector<Splitter> byteLevelSplitters(const Json& description) {
    std::vector<Splitter> steps;
    if (settingOf(description, "add_prefix_space", true)) {
        steps.push_back(rewriting([](const AlignedText& text, ByteSpan word, AlignedText& out) {
            out.append(text.bytes[word.begin] == ' ' ? "" : " ", text.origins[word.begin]);
            out.append(text, word);
        }));
    }
    if (settingOf(description, "use_regex", true)) {
        steps.push_back(cutting(
            matchesOf(Pattern(R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\p{White_Space}\p{L}\p{N}]+|)"
                              R"(\p{White_Space}+(?!\P{White_Space})|\p{White_Space}+)")),
            Behaviour::Isolated));
    }
    steps.push_back(rewriting([](const AlignedText& text, ByteSpan word, AlignedText& out) {
        for (std::size_t at = word.begin; at < word.end; ++at) {
            out.append(letterForByte(text.bytes[at]), text.origins[at]);
        }
    }));
    return steps;
}

std::vector<Splitter> metaspaceSplitters(const Json& description) {
    const std::string mark = settingOf<std::string>(description, "replacement", "\u2581");
    const std::string scheme = settingOf<std::string>(
        description, "prepend_scheme", settingOf(description, "add_prefix_space", true) ? "always" : "never");
    std::vector steps{rewriting([mark, always = scheme == "always", first = scheme == "first"](
                                    const AlignedText& text, ByteSpan word, AlignedText& out) {
        const TextSpan origin = text.origins[word.begin];
        if ((always || (first && origin.begin == 0)) && text.bytes[word.begin] != ' ' &&
            !text.view(word).starts_with(mark)) {
            out.append(mark, origin);
        }
        for (std::size_t at = word.begin; at < word.end; ++at) {
            out.append(text.bytes[at] == ' ' ? mark : text.view({at, at + 1}), text.origins[at]);
        }
    })};
    if (settingOf(description, "split", true) && !mark.empty()) {
        steps.push_back(cutting(
            lettersThat([wanted = letterAt(mark, 0).code](std::int32_t code) { return code == wanted; }),
            Behaviour::MergedWithNext));
    }
    return steps;
}

Splitter singleSplitter(const std::string& type, const Json& description) {
    if (type == "WhitespaceSplit") {
        return atWhiteSpace();
    }
    if (type == "Whitespace") {
        return cutting(
            matchesOf(Pattern(
                R"([\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D}]+|[^\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D}\s]+)")),
            Behaviour::Removed, true);
    }
    if (type == "Punctuation") {
        return cutting(lettersThat(isPunctuationMark), behaviourOf(description));
    }
    if (type == "Digits") {
        return cutting(
            matchesOf(Pattern(settingOf(description, "individual_digits", false) ? R"(\p{N})" : R"(\p{N}+)")),
            Behaviour::Isolated);
    }
    if (type == "Split") {
        return cutting(matchesOf(Pattern::described(description.at("pattern"))), behaviourOf(description),
                       settingOf(description, "invert", false));
    }
    throw unsupportedPart(
        "pre-tokenizer", type,
        "BertPreTokenizer, ByteLevel, Metaspace, Split, Whitespace, WhitespaceSplit, Punctuation and Digits");
}

} // namespace

std::vector<Splitter> makeSplitters(const Json& description, Vocabulary& vocabulary) {
    const std::string type = textSetting(description, "type");
    if (type == "BertPreTokenizer") {
        return {atWhiteSpace(),
                cutting(lettersThat([](std::int32_t code) { return isPunctuationMark(code); }),
                        Behaviour::Isolated)};
    }
    if (type == "ByteLevel") {
        vocabulary.isByteLevel = true;
        return byteLevelSplitters(description);
    }
    if (type == "Metaspace") {
        return metaspaceSplitters(description);
    }
    if (type != "Sequence" && !description.is_null()) {
        return {singleSplitter(type, description)};
    }
    std::vector<Splitter> steps;
    for (const Json& inner : member(description, "pretokenizers")) {
        std::ranges::move(makeSplitters(inner, vocabulary), std::back_inserter(steps));
    }
    return steps;
}

} // namespace loupe
