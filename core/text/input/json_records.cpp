#include "core/text/input/json_records.h"

#include "core/base/json.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace loupe {
namespace {

constexpr std::size_t kMostListed = 100;

std::string_view firstLineOf(std::string_view text) {
    text = trimmed(text);
    return text.substr(0, text.find('\n'));
}

/// The records of one document: its own items, those of the one list in it, or the rows of its columns.
Json recordsIn(Json whole) {
    if (!whole.is_object()) {
        return whole.is_array() ? std::move(whole) : Json::array({std::move(whole)});
    }
    const auto isRecordList = [](const Json& value) {
        return value.is_array() && !value.empty() && value.front().is_object();
    };
    if (std::ranges::count_if(whole, isRecordList) == 1) {
        return std::move(*std::ranges::find_if(whole, isRecordList));
    }
    const auto isColumn = [&](const Json& value) {
        return value.is_array() && value.size() == whole.front().size();
    };
    if (whole.empty() || !std::ranges::all_of(whole, isColumn)) {
        return Json::array({std::move(whole)});
    }
    Json rows = Json::array();
    for (const auto& [name, column] : whole.items()) {
        for (std::size_t row = 0; row < column.size(); ++row) {
            rows[row][name] = std::move(column[row]);
        }
    }
    return rows;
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
    explicit RecordCollector(TextFile& file) : m_file(file) {}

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
        } else if (value.is_array()) {
            addList(columnNamed(name), value);
        }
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
};

} // namespace

bool startsWithJsonRecord(std::string_view text) {
    const std::string_view first = firstLineOf(text);
    return first.starts_with("{\"") ? Json::accept(first) : trimmed(first) == "[" && Json::accept(text);
}

void readJsonRecords(std::string_view text, TextFile& file, const Progress& progress) {
    file.hasNames = true;
    RecordCollector collector(file);
    if ((Json::accept(text) && !firstLineOf(text).starts_with('"')) || trimmed(firstLineOf(text)) == "[") {
        for (const Json& record : recordsIn(parseJson(text, "the file"))) {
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
