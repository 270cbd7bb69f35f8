#include "core/text/input/json_layouts.h"

#include "core/base/text.h"

#include <unordered_set>

namespace loupe {
namespace {

/// Each once, as they first stand at that depth of a valid document. The library would sort them.
std::vector<std::string> keysInOrder(std::string_view text, int wantedDepth) {
    std::vector<std::string> keys;
    std::unordered_set<std::string> seen;
    std::string_view lastString;
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '"') {
            const std::size_t begin = at++;
            while (text[at] != '"') {
                at += text[at] == '\\' ? 2 : 1;
            }
            lastString = text.substr(begin, at + 1 - begin);
        } else if (text[at] == ':' && depth == wantedDepth) {
            const auto key = Json::parse(lastString).get<std::string>();
            if (seen.insert(key).second) {
                keys.push_back(key);
            } else if (depth == 1) {
                throw Error("it repeats the id " + inQuotes(key), "Keep one record for each id.");
            }
        }
        depth += text[at] == '{' || text[at] == '[' ? 1 : text[at] == '}' || text[at] == ']' ? -1 : 0;
    }
    return keys;
}

template <class Test>
bool allKeysPass(const Json& object, Test test) {
    const auto& items = object.get_ref<const Json::object_t&>();
    return std::ranges::all_of(items, [&](const auto& item) { return test(item.first); });
}

template <class Test>
bool anyKeyPasses(const Json& object, Test test) {
    return !allKeysPass(object, std::not_fn(test));
}

bool isNumberKey(const std::string& key) {
    return parseInteger(key).has_value();
}

/// Records have the same fields, and columns the same index.
bool holdsAlikeObjects(const Json& whole) {
    return std::ranges::all_of(whole, [&](const Json& value) {
        return value.is_object() && !value.empty() && value.size() == whole.front().size() &&
               allKeysPass(value, [&](const std::string& key) { return whole.front().contains(key); });
    });
}

/// A frame's index is no id: it is often just the rows' order.
void addKey(Json& record, const std::string& key) {
    record.emplace(isNumberKey(key) || record.contains("id") ? "index" : "id", key);
}

Json recordsOfIndexedColumns(Json whole, std::string_view text) {
    Json rows = Json::array();
    for (const std::string& key : keysInOrder(text, 2)) {
        Json row = Json::object();
        for (const auto& [name, column] : whole.items()) {
            row[name] = column.is_object() ? std::move(column[key]) : column.is_array() ? Json() : column;
        }
        addKey(row, key);
        rows.push_back(std::move(row));
    }
    return rows;
}

Json recordsByKey(Json whole, std::string_view text) {
    Json rows = Json::array();
    for (const std::string& key : keysInOrder(text, 1)) {
        Json row = std::move(whole[key]);
        if (row.is_object()) {
            addKey(row, key);
        } else {
            row = Json{{"id", key}, {"text", std::move(row)}};
        }
        rows.push_back(std::move(row));
    }
    return rows;
}

/// pandas' orient="split".
Json recordsOfSplit(Json whole) {
    Json rows = Json::array();
    for (Json& cells : whole["data"]) {
        Json row = Json::object();
        for (std::size_t column = 0;
             cells.is_array() && column < std::min(cells.size(), whole["columns"].size()); ++column) {
            const Json& name = whole["columns"][column];
            row[name.is_string() ? name.get<std::string>() : name.dump()] = std::move(cells[column]);
        }
        if (const Json& index = member(whole, "index"); index.is_array() && rows.size() < index.size()) {
            const Json& key = index[rows.size()];
            addKey(row, key.is_string() ? key.get<std::string>() : key.dump());
        }
        rows.push_back(std::move(row));
    }
    return rows;
}

Json recordsOfColumns(Json whole) {
    Json rows = Json::array();
    for (const auto& [name, column] : whole.items()) {
        for (std::size_t row = 0; row < column.size(); ++row) {
            rows[row][name] = std::move(column[row]);
        }
    }
    return rows;
}

} // namespace

Json recordsOfDocument(std::string_view text, const ColumnChoice& choice) {
    Json whole = parseJson(text, "the file");
    if (!whole.is_object() || whole.empty()) {
        return whole.is_array() ? std::move(whole) : Json::array({std::move(whole)});
    }
    const bool namesColumns = anyKeyPasses(whole, [&](const std::string& key) {
        return roleOfName(key).role != TextRole::Unknown || key == "text" || key == "id" ||
               std::ranges::count(choice.candidates, key) + std::ranges::count(choice.references, key) > 0;
    });
    const auto isRecordList = [](const Json& value) {
        return value.is_array() && !value.empty() && value.front().is_object();
    };
    if (std::ranges::count_if(whole, isRecordList) == 1 && !whole.contains("choices") &&
        !whole.contains("messages")) {
        return std::move(*std::ranges::find_if(whole, isRecordList));
    }
    if (member(whole, "columns").is_array() && member(whole, "data").is_array()) {
        return recordsOfSplit(std::move(whole));
    }
    const bool areKeysNumbers = allKeysPass(whole, isNumberKey);
    const auto isIndexedColumn = [](const Json& value) {
        return value.is_object() && value.size() > 1 && anyKeyPasses(value, isNumberKey);
    };
    const bool hasIndexedTexts = anyKeyPasses(whole, [&](const std::string& key) {
        return roleOfName(key).role == TextRole::Candidate && isIndexedColumn(whole[key]);
    });
    if (hasIndexedTexts ||
        (holdsAlikeObjects(whole) && (namesColumns || allKeysPass(whole.front(), isNumberKey)))) {
        return recordsOfIndexedColumns(std::move(whole), text);
    }
    const auto hasDigit = [](const std::string& key) {
        return key.find_first_of("0123456789") != std::string::npos;
    };
    const bool areValuesRecords = holdsAlikeObjects(whole) || (std::ranges::all_of(whole, &Json::is_string) &&
                                                               allKeysPass(whole, hasDigit));
    if (!namesColumns && (areKeysNumbers || (areValuesRecords && whole.size() > 1))) {
        return recordsByKey(std::move(whole), text);
    }
    const auto isColumn = [&](const Json& value) {
        return value.is_array() && value.size() == whole.front().size();
    };
    return std::ranges::all_of(whole, isColumn) ? recordsOfColumns(std::move(whole))
                                                : Json::array({std::move(whole)});
}

} // namespace loupe
