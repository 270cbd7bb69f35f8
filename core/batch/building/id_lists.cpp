#include "core/batch/building/id_lists.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/batch/building/id_records.h"

#include <fmt/format.h>

namespace loupe {
namespace {

constexpr std::size_t kLinesSampled = 20;
constexpr auto* kIdsAdvice =
    "Write the ids of one sequence on each line. To read it as words, use --input text.";

RecordField fieldOfRecord(const std::string& name, const Json& value) {
    RecordField field{.name = name, .isList = value.is_array()};
    for (const Json& item : value) { // a single value is its own only item
        const bool isFlag = item.is_boolean() || (contains(name, "mask") && (item == 0.0 || item == 1.0));
        field.isWhole = field.isWhole && (isFlag || item.is_number_integer());
        if (field.isWhole) {
            field.values.push_back(item.is_boolean() ? (item == true ? 1 : 0) : item.get<std::int64_t>());
        }
    }
    field.isWhole = field.isWhole && !value.is_object();
    field.values.resize(field.isWhole ? field.values.size() : 0);
    return field;
}

struct ParsedLine {
    RecordField ids;
    std::vector<RecordField> others;
};

bool parseRecord(std::string_view line, const std::string& chosen, ParsedLine& parsed) {
    const Json record = Json::accept(line) ? parseJson(line, "a record") : Json::object();
    for (const auto& [key, value] : record.items()) {
        if (!value.is_null()) {
            parsed.others.push_back(fieldOfRecord(key, value));
        }
    }
    for (const std::string& name : chosen.empty()
                                       ? std::vector<std::string>{"input_ids", "ids", "token_ids", "tokens"}
                                       : std::vector{chosen}) {
        const auto ids = std::ranges::find_if(parsed.others, [&](const RecordField& field) {
            return field.isList && field.isWhole && isSameName(field.name, name);
        });
        if (ids != parsed.others.end()) {
            parsed.ids = std::move(*ids);
            parsed.others.erase(ids);
            return true;
        }
    }
    return false;
}

/// The first item that is no whole number, if there is one.
std::optional<std::string> parseIds(std::string_view line, const std::string& field, ParsedLine& parsed) {
    parsed.ids.values.clear();
    parsed.others.clear();
    if (trimmed(line).starts_with('{')) {
        return parseRecord(line, field, parsed) ? std::nullopt : std::optional(std::string(line));
    }
    for (const std::string_view item : split(line, " \t\r,;[]\"")) {
        if (const auto id = parseInteger(item)) {
            parsed.ids.values.push_back(*id);
        } else if (!item.empty()) {
            return std::string(item);
        }
    }
    return std::nullopt;
}

/// One document that lists the sequences becomes a line for each.
std::optional<std::string> linesOfDocument(std::string_view text) {
    text = trimmed(text);
    const std::string_view inside = trimmed(text.substr(text.empty() ? 0 : 1));
    if (!text.starts_with('[') || !(inside.starts_with('[') || inside.starts_with('{')) ||
        !Json::accept(text)) {
        return std::nullopt;
    }
    std::string lines;
    for (const Json& item : parseJson(text, "it")) {
        lines.append(item.dump()).append("\n");
    }
    return lines;
}

} // namespace

bool startsWithIds(std::string_view text, const std::string& field) {
    const std::optional<std::string> document = linesOfDocument(text);
    std::string_view rest = trimmed(document ? *document : text);
    std::array<std::size_t, 2> lines{}; // of words, and of ids
    ParsedLine parsed;
    for (std::size_t line = 0; line < kLinesSampled && !rest.empty(); ++line) {
        const std::size_t end = std::min(rest.find('\n'), rest.size());
        ++lines.at(!parseIds(rest.substr(0, end), field, parsed) && !parsed.ids.values.empty() ? 1 : 0);
        rest = trimmed(rest.substr(end));
    }
    // One line of words among ids is a title or a slip, which reading them then names.
    return lines[0] <= 1 && lines[1] > lines[0];
}

void readIdLists(std::string_view text, const std::string& field, const Progress& progress, DataSet& data) {
    const std::optional<std::string> rewritten = linesOfDocument(text);
    IdRecords records(data);
    ParsedLine parsed;
    forEachLine(rewritten ? *rewritten : text, [&](std::string_view line, std::size_t number) {
        progress.throwIfCancelled();
        if (const auto other = parseIds(line, field, parsed)) {
            throw Error(fmt::format("line {} has {}, where ids were expected", number, inQuotes(*other)),
                        kIdsAdvice);
        }
        records.add(parsed.ids, parsed.others, number, "line " + std::to_string(number));
    });
    records.finish();
}

} // namespace loupe
