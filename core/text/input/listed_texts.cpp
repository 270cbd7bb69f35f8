#include "core/text/input/listed_texts.h"

#include "core/base/text.h"
#include "core/text/input/likeness.h"

#include <fmt/format.h>

#include <charconv>

namespace loupe {
namespace {

constexpr std::size_t kMostItems = 100;
constexpr std::size_t kLinesProbed = 200;
constexpr auto* kTabsAdvice =
    "Name it .tsv, and choose with --column or --ref-column. If the tabs are text, use --format lines.";

class ListCollector {
public:
    template <class Text>
    void add(const std::vector<Text>& items) {
        if (items.size() > kMostItems) {
            throw Error(
                fmt::format("segment {} has more than the limit of {} texts", m_count + 1, kMostItems),
                "If they are tokens, join them with spaces.");
        }
        for (std::size_t slot = 0; slot < std::max<std::size_t>(items.size(), 1); ++slot) {
            Segments& texts =
                slot == m_lists.size() ? *m_lists.emplace_back(std::make_shared<Segments>()) : *m_lists[slot];
            texts.padTo(m_count);
            texts.add(items.empty() ? std::string_view() : items[slot]);
        }
        ++m_count;
    }

    TextLists finish() const {
        std::ranges::for_each(m_lists, [this](const auto& texts) { texts->padTo(m_count); });
        return {m_lists.begin(), m_lists.end()};
    }

private:
    std::vector<std::shared_ptr<Segments>> m_lists;
    std::size_t m_count = 0;
};

bool sayTheSame(const TextLists& lists) {
    return std::ranges::all_of(std::span(lists).subspan(1), [&](const auto& other) {
        const double likeness = likenessOf(*lists.front(), *other);
        return likeness > kAlike || (likeness > 0 && other != lists[1]); // the last may have too few to tell
    });
}

std::uint32_t takeHex(std::string_view& text, std::size_t digits) {
    std::uint32_t code = 0;
    const std::string_view number = text.substr(0, digits);
    std::from_chars(number.begin(), number.end(), code, 16);
    text.remove_prefix(number.size());
    return code;
}

/// After its backslash.
std::string takeEscape(std::string_view& text) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (const std::size_t named = std::string_view("nrtbf").find(letter); named != std::string_view::npos) {
        return {"\n\r\t\b\f"[named]};
    }
    if (!contains("xuU", {&letter, 1})) {
        return {letter};
    }
    std::uint32_t code = takeHex(text, letter == 'x' ? 2 : letter == 'u' ? 4 : 8);
    if (code >= 0xD800 && code < 0xDC00 && text.starts_with("\\u")) { // JSON's surrogates
        text.remove_prefix(2);
        code = 0x10000 + ((code - 0xD800) << 10U) + takeHex(text, 4) - 0xDC00;
    }
    return utf8Of(code);
}

/// The share of its first lines, empty ones aside.
template <class Test>
double shareOfLines(const Segments& lines, Test test) {
    double filled = 0;
    double passed = 0;
    for (std::size_t index = 0; index < std::min(lines.size(), kLinesProbed); ++index) {
        filled += lines[index].empty() ? 0 : 1;
        passed += !lines[index].empty() && test(trimmed(lines[index])) ? 1 : 0;
    }
    return passed / std::max(filled, 1.0);
}

std::vector<std::string_view> partsOfLine(std::string_view line) {
    std::vector<std::string_view> parts;
    constexpr std::string_view kBars = " ||| ";
    for (std::string_view cell : split(line, "\t")) {
        while (!trimmed(cell).empty()) {
            parts.push_back(cell.substr(0, cell.find(kBars)));
            cell.remove_prefix(std::min(parts.back().size() + kBars.size(), cell.size()));
        }
    }
    return parts;
}

/// The text's size if it has none.
std::size_t nextSentenceMark(std::string_view text) {
    std::size_t at = text.find('<');
    const auto isMark = [&](std::string_view mark) { return text.substr(at).starts_with(mark); };
    while (at != std::string_view::npos && !isMark("<t>") && !isMark("</t>") && !isMark("<n>")) {
        at = text.find('<', at + 1);
    }
    return std::min(at, text.size());
}

/// Code has tabs too, but not as many in each line.
bool isTabbedTable(const Segments& lines) {
    const auto tabs = std::ranges::count(trimmed(lines[0]), '\t');
    return lines.size() > 1 && tabs > 0 && shareOfLines(lines, [&](std::string_view line) {
                                               return std::ranges::count(line, '\t') == tabs;
                                           }) > 0.9;
}

} // namespace

std::optional<std::vector<std::string>> parsePrintedList(std::string_view text) {
    text = trimmed(text);
    const bool isTuple =
        (text.starts_with("('") || text.starts_with("(\"")) && contains(text, ",") && text.ends_with(')');
    if (!isTuple && (!text.starts_with('[') || !text.ends_with(']'))) {
        return std::nullopt;
    }
    std::vector<std::string> items;
    for (text = trimmed(text.substr(1, text.size() - 2)); !text.empty();) {
        const char quote = text.front();
        std::string& item = items.emplace_back();
        for (text.remove_prefix(1); !text.empty() && text.front() != quote;) {
            const char letter = text.front();
            text.remove_prefix(1);
            item += letter == '\\' && !text.empty() ? takeEscape(text) : std::string{letter};
        }
        if (text.empty() || (quote != '\'' && quote != '"')) {
            return std::nullopt;
        }
        text.remove_prefix(std::min(text.find_first_not_of(", \r\n", 1), text.size()));
    }
    return items;
}

TextLists printedLists(const Segments& cells) {
    if (shareOfLines(cells, [](std::string_view cell) {
            return cell.starts_with("[{'") && cell.ends_with("}]");
        }) > 0.5) {
        throw Error("it holds printed lists of records, as a pipeline returns them, and not their texts",
                    "Save each record's text. If the brackets are text, use --format lines, or JSONL.");
    }
    if (shareOfLines(cells, [](std::string_view cell) { return cell != "[]" && parsePrintedList(cell); }) <=
        0.5) {
        return {};
    }
    ListCollector lists;
    for (std::size_t index = 0; index < cells.size(); ++index) {
        const auto items = parsePrintedList(cells[index].empty() ? "[]" : cells[index]);
        if (!items) {
            throw Error(fmt::format("it holds printed lists, and segment {} is none: {}", index + 1,
                                    inQuotes(cells[index])),
                        "Save the lists as JSONL. If the brackets are text, use --format lines.");
        }
        lists.add(*items);
    }
    return lists.finish();
}

TextLists tabbedReferences(const Segments& lines) {
    const double share =
        shareOfLines(lines, [](std::string_view line) { return partsOfLine(line).size() > 1; });
    if (share < 0.1) {
        return {};
    }
    ListCollector collector;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        collector.add(partsOfLine(lines[index]));
    }
    if (TextLists lists = collector.finish(); sayTheSame(lists)) {
        return lists;
    }
    if (isTabbedTable(lines)) {
        throw Error("its lines have tabs, and the parts do not look like references for one text",
                    kTabsAdvice);
    }
    return {};
}

void refuseTabbedCandidates(const Segments& lines) {
    if (isTabbedTable(lines)) {
        throw Error("each of its lines has a tab, as a table's rows do", kTabsAdvice);
    }
}

TextLists groupedReferences(const Segments& lines, std::size_t count) {
    std::vector<std::vector<std::string_view>> groups(1);
    for (std::size_t index = 0; index < lines.size(); ++index) {
        if (!trimmed(lines[index]).empty()) {
            groups.back().push_back(lines[index]);
        } else if (!groups.back().empty()) {
            groups.emplace_back();
        }
    }
    groups.resize(groups.size() - (groups.back().empty() ? 1 : 0));
    if (groups.size() != count || count < 2) {
        return {};
    }
    ListCollector collector;
    std::ranges::for_each(groups, [&](const auto& group) { collector.add(group); });
    TextLists lists = collector.finish();
    return sayTheSame(lists) ? lists : TextLists();
}

std::shared_ptr<const Segments> withoutSentenceMarks(const Segments& texts) {
    if (shareOfLines(texts, [](std::string_view text) {
            return text.starts_with("<t>") || contains(text, ".<n>") || contains(text, ". <n>");
        }) <= 0.5) {
        return nullptr;
    }
    const auto plain = std::make_shared<Segments>();
    for (std::size_t index = 0; index < texts.size(); ++index) {
        std::string lines;
        for (std::string_view rest = texts[index]; !rest.empty();) {
            const std::size_t mark = nextSentenceMark(rest);
            if (const std::string_view sentence = trimmed(rest.substr(0, mark)); !sentence.empty()) {
                lines.append(lines.empty() ? "" : " \n")
                    .append(sentence); // without the space, BLEU would join "a-" and "b"
            }
            rest.remove_prefix(std::min(rest.find('>', mark), rest.size() - 1) + 1);
        }
        if (texts.has(index)) {
            plain->add(lines);
        } else {
            plain->padTo(index + 1);
        }
    }
    return plain;
}

} // namespace loupe
