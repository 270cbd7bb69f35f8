#include "core/tagging/reading/tag_records.h"

#include "core/base/text.h"
#include "core/text/input/json_layouts.h"

#include <fmt/format.h>

namespace loupe {
namespace {

/// Calls `take(record, line)` until it returns false.
template <class Take>
void forEachRecord(std::string_view text, const Json& document, Take take) {
    bool goesOn = true;
    for (std::size_t index = 0; index < document.size() && goesOn; ++index) {
        goesOn = take(document[index], index + 1);
    }
    forEachLine(document.is_null() ? text : "", [&](std::string_view line, std::size_t number) {
        if (goesOn && !trimmed(line).empty()) {
            goesOn = take(parseJson(line, fmt::format("line {}", number)), number);
        }
    });
}

bool isListOfItems(const Json& value) {
    return value.is_array() && std::ranges::all_of(value, [](const Json& item) {
               return item.is_string() || item.is_number_integer();
           });
}

std::vector<std::vector<std::string>> listsOf(const Json& record, const CsvRow& titles) {
    std::vector<std::vector<std::string>> lists;
    for (const std::string& title : titles) {
        std::vector<std::string>& items = lists.emplace_back();
        for (const Json& item : member(record, title.c_str())) {
            items.push_back(item.is_string() ? item.get<std::string>() : item.dump());
        }
    }
    return lists;
}

CsvRow titlesOf(const Json& record) {
    CsvRow titles;
    for (const auto& [name, value] : record.items()) {
        if (record.is_object() && isListOfItems(value) && !value.empty()) {
            titles.push_back(name);
        }
    }
    return titles;
}

} // namespace

void addToSample(const std::vector<std::vector<std::string>>& lists, std::vector<CsvRow>& sample) {
    const std::size_t longest =
        std::ranges::max(lists, {}, [](const auto& list) { return list.size(); }).size();
    for (std::size_t step = 0; step < std::min(longest, kSampledTokens); ++step) {
        CsvRow row;
        std::ranges::transform(lists, std::back_inserter(row), [step](const auto& list) {
            return list.empty() ? "" : list[std::min(step, list.size() - 1)];
        });
        if (std::ranges::count(row, "-100") == 0) {
            sample.push_back(std::move(row));
        }
    }
}

StoredTags readTagRecords(std::string_view text, TagWish wish, Assumptions& assumptions,
                          const Progress& progress) {
    Json document;
    if (Json::accept(text)) {
        document = parseJson(text, "the file");
        document = titlesOf(document).empty() ? recordsOfDocument(text, {}) : Json::array({document});
    }
    CsvRow titles;
    std::vector<CsvRow> sample;
    forEachRecord(text, document, [&](const Json& record, std::size_t line) {
        titles = titles.empty() ? titlesOf(record) : titles;
        if (!titles.empty()) {
            addToSample(listsOf(record, titles), sample);
        }
        return sample.size() < kSampledTokens && line < kSampledTokens;
    });
    if (sample.empty()) {
        throw Error("its records have no lists of tags",
                    R"(Write records such as {"tokens": […], "labels": […], "predictions": […]}.)");
    }
    const TagColumns columns = pickTagColumns(titles, sample, wish, assumptions);
    StoredTags stored{.namesTokens = columns.token && isTokenTitle(titles[*columns.token]) &&
                                     !parseInteger(sample[0][*columns.token])};
    forEachRecord(text, document, [&](const Json& record, std::size_t line) {
        progress.throwIfCancelled();
        if (!isListOfItems(member(record, titles[columns.predicted].c_str()))) {
            throw Error(
                fmt::format("line {} has no list of tags in {}", line, inQuotes(titles[columns.predicted])),
                "Give every record the same fields.");
        }
        stored.addSentence(listsOf(record, titles), columns, line);
        if (const Json& id = member(record, "id"); id.is_string() || id.is_number()) {
            stored.recordIds.push_back(id.is_string() ? id.get<std::string>() : id.dump());
        }
        return true;
    });
    return stored;
}

} // namespace loupe
