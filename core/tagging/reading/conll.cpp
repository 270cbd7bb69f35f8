#include "core/tagging/reading/conll.h"

#include "core/base/text.h"
#include "core/batch/reading/field_names.h"
#include "core/tagging/reading/conll_lines.h"
#include "core/tagging/reading/tag_records.h"
#include "core/text/input/listed_texts.h"
#include "core/text/input/text_file.h"

#include <fmt/format.h>

#include <ranges>

namespace loupe {
namespace {

/// A column that tells where sentences begin.
struct Divider {
    std::size_t column = 0;
    bool countsTokens = false; ///< a sentence then begins where it falls, and otherwise where it changes
    std::string last;

    bool parts(std::string_view value) {
        const bool isNew = countsTokens ? parseInteger(value) <= parseInteger(last) : value != last;
        last = value.empty() ? last : value;
        return isNew && !value.empty();
    }
};

std::vector<Divider> dividersOf(const CsvRow& titles, const std::vector<CsvRow>& sample,
                                const TagColumns& columns) {
    std::vector<Divider> dividers;
    for (std::size_t column = 0; column < titles.size(); ++column) {
        const std::string title = lowerCase(titles[column]);
        const bool isAboutTokens = contains(title, "word") || contains(title, "token");
        const bool namesSentences =
            !isAboutTokens && (title.starts_with("sent") || title.starts_with("doc") ||
                               isNamedWith(title, {"example", "sample", "seq"}));
        if (column == columns.predicted || column == columns.gold || column == columns.token ||
            contains(title, "label") || contains(title, "tag") || contains(title, "pred") ||
            !(namesSentences || title.empty() || title.starts_with("unnamed") || title == "position" ||
              isNamedLikeId(title))) {
            continue;
        }
        std::size_t repeats = 0;
        bool repeatsOnlyFirst = true; // as a count does after a sentence of one token
        for (std::size_t row = 1; row < sample.size(); ++row) {
            const bool isSame = sample[row][column] == sample[row - 1][column];
            repeats += isSame ? 1 : 0;
            repeatsOnlyFirst = repeatsOnlyFirst && (!isSame || sample[row][column] == sample[0][column]);
        }
        if (namesSentences || (!isAboutTokens && 4 * repeats >= sample.size())) {
            dividers.push_back({column});
        } else if (repeatsOnlyFirst && parseInteger(sample[0][column])) {
            dividers.push_back({column, true});
        }
    }
    return dividers;
}

std::vector<std::string> itemsOfCell(std::string_view cell) {
    std::vector<std::string> items;
    if (auto printed = parsePrintedList(cell)) {
        return std::move(*printed);
    }
    const bool holdsNumbers = cell.starts_with('[') && cell.ends_with(']');
    for (const std::string_view item :
         holdsNumbers ? split(cell.substr(1, cell.size() - 2), ", ") : split(cell, " ")) {
        if (!item.empty()) {
            items.emplace_back(item);
        }
    }
    return items;
}

template <class Cells>
std::vector<std::vector<std::string>> listsOfRow(const Cells& cells) {
    std::vector<std::vector<std::string>> lists;
    std::ranges::transform(cells, std::back_inserter(lists), itemsOfCell);
    return lists;
}

/// A cell of tags has several, in most of the rows.
bool holdsSentences(const CsvRow& titles, const std::vector<CsvRow>& rows) {
    return std::ranges::any_of(std::views::iota(std::size_t{0}, titles.size()), [&](std::size_t column) {
        const auto hasList = [column](const CsvRow& row) {
            return contains(row[column], " ") || row[column].starts_with("['");
        };
        return isTagTitle(titles[column]) && 2 * std::ranges::count_if(rows, hasList) > std::ssize(rows);
    });
}

/// Its first lines have nothing but tags, and some have more than a gold and a predicted one.
bool hasSentenceOnEachLine(std::string_view text) {
    bool hasOnlyTags = true;
    std::size_t longest = 0;
    forEachLine(text.substr(0, text.find('\n', 2000)), [&](std::string_view line, std::size_t) {
        const std::vector<std::string> items = itemsOfCell(trimmed(line));
        hasOnlyTags = hasOnlyTags && std::ranges::all_of(items, looksLikeTag);
        longest = std::max(longest, items.size());
    });
    return hasOnlyTags && longest > 3 && !contains(text.substr(0, 2000), "\t");
}

StoredTags readSentenceLines(std::string_view text, TagWish wish, Assumptions& assumptions) {
    const TagColumns columns = pickTagColumns({}, {{"O"}}, wish, assumptions);
    StoredTags stored;
    forEachLine(text, [&](std::string_view line, std::size_t number) {
        stored.addSentence({itemsOfCell(trimmed(line))}, columns, number);
    });
    return stored;
}

} // namespace

StoredTags readConll(std::string_view text, TagWish wish, Assumptions& assumptions,
                     const Progress& progress) {
    if (hasSentenceOnEachLine(text)) {
        return readSentenceLines(text, wish, assumptions);
    }
    ConllLines lines(text);
    std::vector<CsvRow> sample;
    for (ConllLines first = lines; sample.size() < kSampledTokens && first.next();) {
        sample.emplace_back(first.cells().begin(), first.cells().end());
    }
    const CsvRow& titles = lines.titles();
    const bool hasSentenceRows = holdsSentences(titles, sample);
    for (const CsvRow& row : hasSentenceRows ? std::exchange(sample, {}) : std::vector<CsvRow>()) {
        if (sample.size() < kSampledTokens) {
            addToSample(listsOfRow(row), sample);
        }
    }
    if (sample.empty()) {
        return {};
    }
    const TagColumns columns = pickTagColumns(titles, sample, wish, assumptions);
    std::vector<Divider> dividers = dividersOf(titles, sample, columns);
    StoredTags stored{.namesTokens =
                          std::ranges::any_of(titles, isTokenTitle) && (columns.gold || titles.size() == 10)};
    const bool numbersSentences = std::ranges::any_of(dividers, [&](const Divider& divider) {
        return lowerCase(titles[divider.column]).starts_with("sent") &&
               sample.front()[divider.column] != sample.back()[divider.column];
    });
    while (lines.next()) {
        progress.throwIfCancelled();
        bool opensSentence = lines.followsBreak() && !numbersSentences;
        for (Divider& divider : dividers) {
            opensSentence = divider.parts(lines.cells()[divider.column]) || opensSentence;
        }
        if (opensSentence) {
            stored.closeSentence();
        }
        if (hasSentenceRows) {
            stored.addSentence(listsOfRow(lines.cells()), columns, lines.number());
        } else {
            stored.addToken(lines.cells(), columns, lines.number());
        }
    }
    return stored;
}

} // namespace loupe
