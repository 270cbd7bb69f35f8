#include "core/tagging/reading/tag_columns.h"

#include "core/base/ledger.h"
#include "core/base/text.h"
#include "core/batch/reading/field_names.h"
#include "core/tagging/tag_set.h"

#include <fmt/format.h>

#include <set>

namespace loupe {
namespace {

enum class Title { Unknown, Other, Token, Syntax, Tag, Gold, Predicted };

/// A guess with why it is so, and why there is no gold column if there is none.
struct ColumnGuess {
    std::optional<std::size_t> predicted;
    std::optional<std::size_t> gold;
    std::string reason;
};

Title kindOfTitle(std::string_view title) {
    std::string name = lowerCase(trimmed(title));
    std::ranges::replace_if(
        name, [](char letter) { return letter == ' ' || letter == '-' || letter == ':'; }, '_');
    const auto has = [&](std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts, std::bind_front(contains, name));
    };
    if (name.empty() ||
        has({"conf", "prob", "score", "logit", "offset", "mask", "is_correct", "unnamed", "lemma", "sent",
             "doc"}) ||
        (isNamedWith(name, {"id", "ids", "idx", "index", "start", "end", "position", "match"}) &&
         !has({"label", "tag", "pred", "gold"}))) {
        return Title::Other;
    }
    if (has({"pred", "guess", "system", "hyp", "output"}) || isNamedWith(name, {"sys", "hat", "model"})) {
        return Title::Predicted;
    }
    if (has({"gold", "true", "truth", "ref", "target", "actual", "expected", "manual", "annotat", "human"}) ||
        isNamedWith(name, {"gt"})) {
        return Title::Gold;
    }
    if (isNamedWith(name, {"pos", "upos", "xpos", "chunk"})) {
        return Title::Syntax;
    }
    if (has({"label", "tag", "entit"}) || isNamedWith(name, {"ner", "ne", "bio", "iob", "y"})) {
        return Title::Tag;
    }
    return has({"token", "word"}) || isNamedWith(name, {"form", "text", "char", "chars"}) ? Title::Token
                                                                                          : Title::Unknown;
}

std::set<std::string> valuesIn(const std::vector<CsvRow>& sample, std::size_t column) {
    std::set<std::string> values;
    std::ranges::transform(sample, std::inserter(values, values.end()),
                           [column](const CsvRow& row) { return row[column]; });
    return values;
}

std::set<std::string> typesOf(const std::set<std::string>& tags) {
    std::set<std::string> types;
    for (const std::string& tag : tags) {
        if (tag.size() > 2 && !isSpecialTag(tag)) {
            types.insert(
                lowerCase(tag[1] == '-' || tag[1] == '_' ? tag.substr(2) : tag.substr(0, tag.size() - 2)));
        }
    }
    return types;
}

/// Whether one may be the gold of the other, as parts of speech and chunks are not of entities.
bool holdLikeTags(const std::vector<CsvRow>& sample, std::size_t first, std::size_t second) {
    const std::set<std::string> firsts = valuesIn(sample, first);
    const std::set<std::string> seconds = valuesIn(sample, second);
    if (!std::ranges::all_of(firsts, looksLikeTag) || !std::ranges::all_of(seconds, looksLikeTag)) {
        return 2 * std::ranges::count_if(sample,
                                         [&](const CsvRow& row) { return seconds.contains(row[first]); }) >=
               std::ssize(sample);
    }
    const std::set<std::string> own = typesOf(firsts);
    const std::set<std::string> others = typesOf(seconds);
    return std::ranges::find_first_of(own, others) != own.end() ||
           (!own.contains("np") && (own.size() < 2 || others.size() < 2));
}

ColumnGuess guessByPlace(const std::vector<CsvRow>& sample) {
    std::size_t last = sample.front().size() - 1;
    const auto isConfidence = [&](const CsvRow& row) { return parseReal(row[last]).has_value(); };
    if (last > 1 && contains(sample.front()[last], ".") && std::ranges::all_of(sample, isConfidence)) {
        --last;
    }
    const auto typesIn = [&](std::size_t column) {
        const std::set<std::string> values = valuesIn(sample, column);
        return std::ranges::all_of(values, looksLikeTag) ? typesOf(values) : std::set<std::string>();
    };
    if (const std::set<std::string> third = last > 2 ? typesIn(last - 2) : std::set<std::string>();
        std::ranges::any_of(typesIn(last), [&](const std::string& type) { return third.contains(type); })) {
        return {last, std::nullopt, "three of its columns hold tags of one kind"};
    }
    // Of two columns the first may be the tokens, even if they are letters such as B.
    const bool isGold =
        last > 0 && holdLikeTags(sample, last - 1, last) &&
        (last > 1 || (looksLikeTag(sample[0][0]) && (sample[0][0].size() > 1 || sample[0][0] == "O")));
    return {last, isGold ? std::optional(last - 1) : std::nullopt,
            isGold     ? "by its place"
            : last > 1 ? "its last two columns hold different kinds of tag"
                       : "it has one column of tags"};
}

ColumnGuess guessByTitle(const CsvRow& titles, const std::vector<CsvRow>& sample) {
    const auto all = [&](std::initializer_list<Title> kinds) {
        std::vector<std::size_t> found;
        for (const Title kind : kinds) {
            for (std::size_t column = titles.size(); column-- > 0;) {
                if (kindOfTitle(titles[column]) == kind) {
                    found.push_back(column);
                }
            }
        }
        return found;
    };
    const std::vector<std::size_t> predicted = all({Title::Predicted});
    const std::vector<std::size_t> gold = all({Title::Gold});
    std::vector<std::size_t> others = all({Title::Tag, Title::Syntax, Title::Unknown});
    if (predicted.size() > 1) {
        return {std::nullopt, gold.empty() ? std::nullopt : std::optional(gold.front())};
    }
    if (const auto upos = std::ranges::find(titles, "UPOS");
        upos != titles.end() && predicted.empty() && all({Title::Tag}).empty()) {
        return {upos - titles.begin(), std::nullopt, "CoNLL-U has one tag of each kind"};
    }
    if (predicted.empty() && gold.empty() && others.empty()) {
        return {};
    }
    const std::size_t known = !predicted.empty() ? predicted.front()
                              : !gold.empty()    ? gold.front()
                                                 : others.front();
    std::erase(others, known);
    others.insert(others.begin(), gold.begin(), predicted.empty() ? gold.begin() : gold.end());
    const auto like =
        std::ranges::find_if(others, [&](std::size_t other) { return holdLikeTags(sample, other, known); });
    const bool isStated = !predicted.empty() && !gold.empty();
    if (like == others.end() && !isStated) {
        return {known, std::nullopt, "no other column holds tags like those of " + inQuotes(titles[known])};
    }
    const std::size_t partner = like == others.end() ? gold.front() : *like;
    // Beside a column that is named after a model, "label" is the gold.
    if (predicted.empty() && (!gold.empty() || (isTagTitle(titles[known]) && !isTagTitle(titles[partner])))) {
        return {partner, known, "by the header"};
    }
    // Of two titles that tell nothing apart, the gold comes first.
    return predicted.empty() ? ColumnGuess{std::max(known, partner), std::min(known, partner), "by its place"}
                             : ColumnGuess{known, partner, "by the header"};
}

std::optional<std::size_t> tokenColumn(const CsvRow& titles, const std::vector<CsvRow>& sample,
                                       const TagColumns& columns) {
    std::optional<std::size_t> token;
    for (std::size_t column = sample.front().size(); column-- > 0;) {
        const Title kind = titles.empty() ? Title::Unknown : kindOfTitle(titles[column]);
        const bool countsUp =
            column + 1 < columns.gold.value_or(columns.predicted) && sample.size() > 1 &&
            parseInteger(sample[0][column]).value_or(-2) + 1 == parseInteger(sample[1][column]);
        const bool isBetter =
            kind == Title::Token || (kind == Title::Unknown && !countsUp &&
                                     (titles.empty() || !token || !isTokenTitle(titles[*token])));
        token = isBetter && column != columns.predicted && column != columns.gold &&
                        (!titles.empty() || column < columns.predicted)
                    ? column
                    : token;
    }
    return token;
}

} // namespace

bool isWrittenAsTag(std::string_view cell) {
    const bool isLetteredTitle = cell.size() > 4 && cell[cell.size() - 2] == '_' && isTagTitle(cell);
    return looksLikeTag(cell) && !isLetteredTitle;
}

bool isPredictionTitle(std::string_view title) {
    return kindOfTitle(title) == Title::Predicted;
}

bool isTagTitle(std::string_view title) {
    return kindOfTitle(title) >= Title::Syntax;
}

bool isTokenTitle(std::string_view title) {
    return kindOfTitle(title) == Title::Token && lowerCase(trimmed(title)) != "text";
}

bool isKnownTagTitle(std::string_view title) {
    return kindOfTitle(title) > Title::Other && !isWrittenAsTag(trimmed(title)) &&
           std::ranges::count(trimmed(title), ' ') < 2 &&
           title.find_first_of(",;\t|") == std::string_view::npos;
}

TagColumns pickTagColumns(const CsvRow& titles, const std::vector<CsvRow>& sample, TagWish wish,
                          Assumptions& assumptions) {
    std::vector<std::string> names;
    while (names.size() < sample.front().size()) {
        names.push_back(titles.empty() || titles[names.size()].empty() ? std::to_string(names.size() + 1)
                                                                       : titles[names.size()]);
    }
    ColumnGuess guess = titles.empty() ? guessByPlace(sample) : guessByTitle(titles, sample);
    const auto pick = [&](const char* assumption, std::optional<std::size_t> column, bool mayLack) {
        std::vector<std::string> choices = names;
        if (mayLack || !column) {
            choices.emplace_back("none");
        }
        const std::string picked =
            assumptions.pick(assumption, guessed(column ? names[*column] : "none", guess.reason), choices);
        if (picked == "none" && !mayLack) {
            throw Error("its names do not tell which column holds the tags to score",
                        fmt::format("Choose with --{}. It has {}.", assumption, listNames(names, 12)));
        }
        return picked == "none"
                   ? std::nullopt
                   : std::optional<std::size_t>(std::ranges::find(names, picked) - names.begin());
    };
    TagColumns columns;
    if (wish == TagWish::Gold) {
        // Both files are likely to be of one form, as CoNLL-U's are.
        const auto alike =
            std::ranges::find(names, lowerCase(assumptions.overrideOf("pred-column")), lowerCase);
        columns.predicted = *pick("gold-column",
                                  guess.gold                                ? guess.gold
                                  : alike != names.end() && !titles.empty() ? alike - names.begin()
                                                                            : guess.predicted,
                                  false);
    } else {
        columns.predicted = *pick("pred-column", guess.predicted, false);
    }
    if (wish == TagWish::Both && assumptions.isOverridden("pred-column") && !titles.empty() &&
        columns.predicted != guess.predicted) {
        CsvRow stated = titles;
        std::ranges::replace_if(stated, isPredictionTitle, "");
        stated[columns.predicted] = "predicted";
        guess = guessByTitle(stated, sample);
    }
    columns.gold = wish == TagWish::Both ? pick("gold-column", guess.gold, true) : guess.gold;
    if (wish == TagWish::Both && columns.gold == columns.predicted) {
        throw Error(fmt::format("column {} would be both the gold and the predicted tags",
                                inQuotes(names[columns.predicted])),
                    "Choose both, with --gold-column and --pred-column.");
    }
    columns.token = tokenColumn(titles, sample, columns);
    columns.gold = wish == TagWish::Both ? columns.gold : std::nullopt;
    return columns;
}

} // namespace loupe
