#include "core/base/error.h"
#include "core/base/failed_download.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/tokenizer/vocabulary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

namespace loupe {
namespace {

using Lines = std::vector<std::string_view>;

Vocabulary tokensOfJson(const Json& json) {
    Vocabulary vocabulary;
    for (const auto& [key, value] : json.items()) {
        if (value.is_number_integer() && json.is_object()) {
            vocabulary.add(key, value);
        } else if (const auto id = parseInteger(key); id && value.is_string()) {
            vocabulary.add(value, *id);
        } else {
            throw Error(fmt::format("it is neither a tokenizer nor a vocabulary: {} is no token with its id",
                                    inQuotes(key)),
                        "Give a tokenizer.json, or a file with a token on each line.");
        }
    }
    return vocabulary;
}

struct NumberedToken {
    std::string_view token;
    double number;
};

/// Empty unless each line has a number on that side of a separator.
std::vector<NumberedToken> numberedTokens(const Lines& lines, bool numberIsFirst) {
    std::vector<NumberedToken> numbered;
    for (const std::string_view line : lines) {
        const std::size_t cut = numberIsFirst ? line.find_first_of("\t ,;") : line.find_last_of("\t ,;");
        const auto number = cut == std::string::npos
                                ? std::nullopt
                                : parseReal(numberIsFirst ? line.substr(0, cut) : line.substr(cut + 1));
        if (!number) {
            return {};
        }
        numbered.push_back({numberIsFirst ? line.substr(cut + 1) : line.substr(0, cut), *number});
    }
    return numbered;
}

/// Counts and scores fall, or repeat. Ids do neither.
bool areIds(const std::vector<NumberedToken>& numbered) {
    std::set<double> numbers;
    for (const NumberedToken& each : numbered) {
        if (each.number < 0 || each.number > kMostTokens || each.number != std::floor(each.number) ||
            !numbers.insert(each.number).second) {
            return false;
        }
    }
    return !numbered.empty() &&
           (numbers.contains(0) || !std::ranges::is_sorted(numbered, std::greater(), &NumberedToken::number));
}

Vocabulary tokensOfLines(const Lines& lines, const Path& path) {
    Vocabulary vocabulary;
    const std::vector<NumberedToken> numberLast = numberedTokens(lines, false);
    for (const std::vector<NumberedToken>& numbered : {numberedTokens(lines, true), numberLast}) {
        if (areIds(numbered)) {
            std::ranges::for_each(numbered, [&](const NumberedToken& each) {
                vocabulary.add(std::string(each.token), static_cast<std::int64_t>(each.number));
            });
            return vocabulary;
        }
    }
    if (!numberLast.empty() && path.filename().string().starts_with("dict.")) {
        for (const char* implied : {"<s>", "<pad>", "</s>", "<unk>"}) { // by fairseq
            vocabulary.add(implied, vocabulary.size());
        }
    }
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const std::string_view token = trimmed(numberLast.empty() ? lines[index] : numberLast[index].token);
        // An empty line holds an id for some readers and none for others, and every later id depends on it.
        if (lines[index].empty() || token.find_first_of(" \t") != std::string::npos) {
            throw Error(
                fmt::format("line {} {}", index + 1,
                            token.empty() ? "is empty" : "is not one token: " + inQuotes(token)),
                "A vocabulary has one token on each line and no title, since the line's number is the id.");
        }
        vocabulary.add(std::string(token), vocabulary.size());
    }
    return vocabulary;
}

} // namespace

Vocabulary readTokenList(const Path& path) {
    const std::string text = readTextFile(path);
    refuseStandIn(std::string_view(text).substr(0, 1024));
    if (suffixOf(path) == ".json") {
        return tokensOfJson(parseJson(text, "it"));
    }
    const std::size_t feeds = std::ranges::count(text, '\n');
    const std::size_t returns = std::ranges::count(text, '\r');
    if (std::cmp_greater(feeds, kMostTokens)) {
        throw Error("it has more than the limit of " + formatCount(kMostTokens, "token"),
                    "Check that it is the right file.");
    }
    const bool hasReturns = 2 * returns > feeds; // else one may be a token
    Lines lines = split(text, "\n");
    for (std::string_view& line : lines) {
        line.remove_suffix(hasReturns && line.ends_with('\r') ? 1 : 0);
    }
    while (!lines.empty() && trimmed(lines.back()).empty()) {
        lines.pop_back();
    }
    return tokensOfLines(lines, path);
}

} // namespace loupe
