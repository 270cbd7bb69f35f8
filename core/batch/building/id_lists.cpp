#include "core/batch/building/id_lists.h"

#include "core/base/json.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <limits>

namespace loupe {
namespace {

constexpr std::size_t kLinesSampled = 20;
constexpr auto* kIdsAdvice =
    "Write the ids of one sequence on each line. To read it as words, use --input text.";

const Json* idsOfRecord(const Json& record, const std::string& field) {
    if (!record.is_object()) {
        return record.is_array() ? &record : nullptr;
    }
    for (const auto& [key, value] : record.items()) {
        const auto isKey = std::bind_front(isSameName, key);
        if (value.is_array() &&
            (field.empty() ? std::ranges::any_of(std::array{"input_ids", "ids", "tokens", "token_ids"}, isKey)
                           : isKey(field))) {
            return &value;
        }
    }
    return nullptr;
}

/// The first item that is no whole number, if there is one.
std::optional<std::string> parseIds(std::string_view line, const std::string& field, Integers& ids) {
    ids.clear();
    if (trimmed(line).starts_with('{')) {
        const Json record = Json::accept(line) ? parseJson(line, "a record") : Json();
        const Json* list = idsOfRecord(record, field);
        if (list == nullptr ||
            !std::ranges::all_of(*list, [](const Json& item) { return item.is_number_integer(); })) {
            return std::string(line);
        }
        list->get_to(ids);
        return std::nullopt;
    }
    for (const std::string_view item : split(line, " \t\r,;[]\"")) {
        if (const auto id = parseInteger(item)) {
            ids.push_back(*id);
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
    Integers ids;
    for (std::size_t line = 0; line < kLinesSampled && !rest.empty(); ++line) {
        const std::size_t end = std::min(rest.find('\n'), rest.size());
        ++lines.at(!parseIds(rest.substr(0, end), field, ids) && !ids.empty() ? 1 : 0);
        rest = trimmed(rest.substr(end));
    }
    // One line of words among ids is a title or a slip, which reading them then names.
    return lines[0] <= 1 && lines[1] > lines[0];
}

void readIdLists(std::string_view text, const std::string& field, const Progress& progress, DataSet& data) {
    std::optional<std::string> rewritten = linesOfDocument(text);
    if (!rewritten && !contains(text, "\n")) {
        std::ranges::replace(rewritten.emplace(text), '\r', '\n');
    }
    Integers ids;
    forEachLine(rewritten ? *rewritten : text, [&](std::string_view line, std::size_t number) {
        progress.throwIfCancelled();
        if (const auto other = parseIds(line, field, ids)) {
            throw Error(fmt::format("line {} has {}, where ids were expected", number, inQuotes(*other)),
                        kIdsAdvice);
        }
        const std::string place = "line " + std::to_string(number);
        for (const std::int64_t id : ids) {
            data.ids.push_back(checkedTokenId(id, place));
        }
        data.close(number);
    });
}

TokenId checkedTokenId(std::int64_t id, const std::string& place) {
    if (id < 0 || id > std::numeric_limits<TokenId>::max()) {
        throw Error(fmt::format("{} holds {}, which is no id", place, id),
                    "Ids are 0 or more, and fit 31 bits.");
    }
    return static_cast<TokenId>(id);
}

} // namespace loupe
