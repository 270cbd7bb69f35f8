#include "core/tagging/reading/stored_tags.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {

void TagColumn::add(std::string_view name, std::size_t line) {
    if (!ids.empty() && names[ids.back()] == name) { // as most are, in a run of O
        return ids.push_back(ids.back());
    }
    if (const auto found = known.find(name); found != known.end()) {
        return ids.push_back(found->second);
    }
    if (name.empty() || contains(name, " ")) {
        throw Error(name.empty() ? fmt::format("line {} lacks a tag", line)
                                 : fmt::format("line {} has {}, which is no tag", line, inQuotes(name)),
                    "Give every token one tag, such as O, B-PER or NOUN.");
    }
    if (names.size() == kMostTags) {
        throw Error("it has more than the limit of " + formatCount(kMostTags, "tag"),
                    "Choose the columns with --gold-column and --pred-column.");
    }
    ids.push_back(known[std::string(name)] = static_cast<TagId>(names.size()));
    names.emplace_back(name);
    firstLines.push_back(line);
}

void StoredTags::addToken(std::span<const std::string_view> cells, const TagColumns& columns,
                          std::size_t line) {
    if (columns.gold && cells[*columns.gold] == "-100") {
        return;
    }
    predicted.add(cells[columns.predicted], line);
    if (columns.gold) {
        gold.add(cells[*columns.gold], line);
    }
    if (columns.token) {
        text.addToken(cells[*columns.token], " ");
    }
}

void StoredTags::addSentence(const std::vector<std::vector<std::string>>& lists, const TagColumns& columns,
                             std::size_t line) {
    const std::size_t length = lists[columns.predicted].size();
    for (const auto& [other, noun] : {std::pair{columns.gold, "gold tag"}, {columns.token, "token"}}) {
        if (other && lists[*other].size() != length) {
            throw Error(
                fmt::format("line {} has {} and {}", line, formatCount(std::ssize(lists[*other]), noun),
                            formatCount(static_cast<std::int64_t>(length), "predicted tag")),
                "Give every token both tags. A text that was truncated lacks predictions at its end.");
        }
    }
    std::vector<std::string_view> cells(lists.size());
    for (std::size_t step = 0; step < length; ++step) {
        std::ranges::transform(lists, cells.begin(), [step](const auto& list) {
            return step < list.size() ? std::string_view(list[step]) : "";
        });
        addToken(cells, columns, line);
    }
    closeSentence();
}

void StoredTags::closeSentence() {
    if (isInSentence()) {
        text.starts.push_back(std::ssize(predicted.ids));
        if (!text.tokens.empty()) {
            text.closeTextOfSentence();
        }
    }
}

} // namespace loupe
