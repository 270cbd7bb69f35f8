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
    return firstLineOf(text).starts_with("{\"") && Json::accept(firstLineOf(text));
}

void readJsonRecords(std::string_view text, TextFile& file, const Progress& progress) {
    file.hasNames = true;
    RecordCollector collector(file);
    const bool isSpreadOut = !Json::accept(firstLineOf(text)) && Json::accept(text);
    if (isSpreadOut || (trimmed(text).starts_with('[') && Json::accept(text))) {
        Json whole = parseJson(text, "the file");
        for (const Json& record : whole.is_array() ? std::move(whole) : Json::array({std::move(whole)})) {
            collector.add(record, fmt::format("record {}", file.segments + 1));
        }
    } else {
        forEachLine(text, [&](std::string_view line, std::size_t number) {
            progress.throwIfCancelled();
            if (!trimmed(line).empty()) {
                const std::string place = fmt::format("line {}", number);
                collector.add(parseJson(line, place), place);
            }
        });
    }
    collector.finish();
}

} // namespace loupe
