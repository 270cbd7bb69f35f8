#include "core/text/input/json_records.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/text/input/json_layouts.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace loupe {
namespace {

constexpr std::size_t kMostListed = 100;
/// Further items of a list of objects become columns only if they are chosen.
constexpr std::size_t kItemsUnfolded = 4;
constexpr std::size_t kMostColumnsUnfolded = 200;

std::string_view firstLineOf(std::string_view text) {
    text = trimmed(text);
    return text.substr(0, text.find('\n'));
}

Json parseRecord(std::string_view line, const std::string& place) {
    try {
        return parseJson(line, place);
    } catch (const Error& error) {
        throw Error(error.cause(),
                    contains(line, "NaN")
                        ? "JSON has no NaN: give the missing value a text, or leave the field out."
                        : "Write one whole record on each line.");
    }
}

class RecordCollector {
public:
    RecordCollector(TextFile& file, const ColumnChoice& choice) : m_file(file) {
        for (const auto& names : {choice.candidates, choice.references, {choice.source, choice.id}}) {
            std::ranges::transform(names, std::back_inserter(m_chosen),
                                   [](const std::string& name) { return dottedPath(name) + '.'; });
        }
    }

    /// `place` is as in "line 7".
    void add(const Json& record, std::string place) {
        m_place = std::move(place);
        if (!record.is_object() && !record.is_string()) {
            throw Error(m_place + " is neither an object nor a string",
                        R"(Write records such as {"candidate": "…", "references": ["…"]}.)");
        }
        addValue(record.is_object() ? "" : "text", record);
        ++m_file.segments;
        for (TextColumn& column : m_file.columns) {
            if (column.fault.empty() && column.texts.front()->size() < m_file.segments) {
                column.fault = fmt::format("{} has no text in {}", m_place, inQuotes(column.name));
            }
        }
    }

    void finish() {
        for (const TextColumn& column : m_file.columns) {
            for (const auto& texts : column.texts) {
                texts->padTo(m_file.segments);
            }
        }
    }

private:
    void addValue(const std::string& name, const Json& value) {
        if (value.is_object()) {
            for (const auto& [key, inner] : value.items()) {
                addValue(name.empty() ? key : fmt::format("{}.{}", name, key), inner);
            }
        } else if (value.is_string() || value.is_number()) {
            addText(columnNamed(name), 0,
                    value.is_string() ? value.get_ref<const std::string&>() : value.dump());
        } else if (value.is_boolean()) {
            TextColumn& column = columnNamed(name);
            column.role =
                m_file.segments == 0 ? TextRole::Unknown : column.role; // "generated": true is no text
            if (column.role) {
                addText(column, 0, value.dump());
            }
        } else if (value.is_array()) {
            addList(columnNamed(name), value);
            addItems(name, value);
        }
    }

    void addItems(const std::string& name, const Json& list) {
        const auto isChosen = [this](const std::string& path) {
            return std::ranges::any_of(
                m_chosen, [&](const std::string& chosen) { return chosen.starts_with(path + '.'); });
        };
        const bool leadsToChoice = isChosen(name);
        for (std::size_t index = 0; index < list.size() && (index < kItemsUnfolded || leadsToChoice);
             ++index) {
            if (!leadsToChoice && !list[index].is_structured()) {
                continue;
            }
            const std::string path = fmt::format("{}.{}", name, index);
            if (isChosen(path) ||
                (index < kItemsUnfolded && list[index].is_structured() && isUnfolded(path))) {
                addValue(path, list[index]);
            }
            if (const std::string fromEnd = fmt::format("{}.-{}", name, list.size() - index);
                isChosen(fromEnd)) {
                addValue(fromEnd, list[index]);
            }
        }
    }

    bool isUnfolded(const std::string& path) {
        return m_unfolded.contains(path) ||
               (m_indexes.size() < kMostColumnsUnfolded && m_unfolded.insert(path).second);
    }

    void addList(TextColumn& column, const Json& list) {
        const auto isText = [](const Json& item) { return item.is_string() || item.is_null(); };
        if (list.size() > kMostListed || !std::ranges::all_of(list, isText)) {
            if (column.fault.empty()) {
                column.fault = fmt::format("in {}, {} is not a text or a list of up to {} texts", m_place,
                                           inQuotes(column.name), kMostListed);
            }
            return;
        }
        for (std::size_t slot = 0; const Json& item : list) {
            if (item.is_string()) {
                addText(column, slot++, item.get_ref<const std::string&>());
            }
        }
    }

    void addText(TextColumn& column, std::size_t slot, const std::string& text) {
        if (slot == column.texts.size()) {
            column.texts.push_back(std::make_shared<Segments>());
        }
        column.texts[slot]->padTo(m_file.segments);
        try {
            column.texts[slot]->add(text);
        } catch (const Error& tooLong) {
            column.fault = tooLong.cause();
        }
    }

    TextColumn& columnNamed(const std::string& name) {
        const auto [entry, isNew] = m_indexes.try_emplace(name, m_file.columns.size());
        if (isNew) {
            if (m_indexes.size() > kMostColumns) {
                throw Error(fmt::format("its records have more than the limit of {} fields", kMostColumns),
                            "Write a record for each segment, all with the same fields.");
            }
            m_file.columns.push_back(
                {name,
                 {std::make_shared<Segments>()},
                 m_file.segments == 0 ? "" : "the first record has no text in " + inQuotes(name)});
        }
        return m_file.columns[entry->second];
    }

    TextFile& m_file;
    std::map<std::string, std::size_t> m_indexes;
    std::string m_place;
    std::vector<std::string> m_chosen; ///< paths, each with a dot after it
    std::set<std::string> m_unfolded;
};

} // namespace

bool startsWithJsonRecord(std::string_view text) {
    const std::string_view first = firstLineOf(text);
    return first.starts_with("{\"") ? Json::accept(first)
                                    : (trimmed(first) == "[" || trimmed(first) == "{") && Json::accept(text);
}

void readJsonRecords(std::string_view text, const ColumnChoice& choice, TextFile& file,
                     const Progress& progress) {
    file.hasNames = true;
    RecordCollector collector(file, choice);
    if ((Json::accept(text) && !firstLineOf(text).starts_with('"')) || trimmed(firstLineOf(text)) == "[") {
        for (const Json& record : recordsOfDocument(text, choice)) {
            collector.add(record, fmt::format("record {}", file.segments + 1));
        }
    } else {
        forEachLine(text, [&](std::string_view line, std::size_t number) {
            progress.throwIfCancelled();
            if (!trimmed(line).empty()) {
                const std::string place = fmt::format("line {}", number);
                collector.add(parseRecord(line, place), place);
            }
        });
    }
    collector.finish();
}

} // namespace loupe
