#include "core/saliency/setup/label_file.h"

#include "core/base/csv.h"
#include "core/base/failed_download.h"
#include "core/base/text.h"
#include "core/saliency/setup/model_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

namespace loupe {
namespace {

using NumberedLabels = std::vector<std::pair<std::int64_t, std::string>>;

/// Indices count from 0 or from 1, in any order.
Labels inIndexOrder(NumberedLabels numbered) {
    std::ranges::sort(numbered);
    const std::int64_t first = !numbered.empty() && numbered.front().first == 1 ? 1 : 0;
    Labels labels;
    for (auto& [index, name] : numbered) {
        const std::int64_t due = first + std::ssize(labels);
        if (index != due) {
            throw Error(index < due ? fmt::format("the index {} is negative or stands twice", index)
                                    : fmt::format("no label has the index {}", due),
                        "Give each class one label.");
        }
        labels.push_back(std::move(name));
    }
    return labels;
}

std::string withoutQuotes(std::string_view text) {
    return parseCsvLine(text, '\n').front();
}

/// Reads "3,cat", "3: cat", "3 cat" and "cat,3".
std::optional<NumberedLabels::value_type> numberedLine(std::string_view line) {
    constexpr std::string_view kSeparators = ",;\t|: ";
    const auto index = [](std::string_view text) {
        const std::string digits = withoutQuotes(text);
        return parseInteger(digits.ends_with(".0") ? digits.substr(0, digits.size() - 2)
                                                   : digits); // as pandas writes it
    };
    if (const auto end = line.find_first_of(kSeparators); end != std::string_view::npos) {
        const auto name = line.find_first_not_of(kSeparators, end);
        if (const auto number = index(line.substr(0, end)); number && name != std::string_view::npos) {
            return std::pair(*number, withoutQuotes(line.substr(name)));
        }
    }
    if (const auto last = line.find_last_of(",;\t|"); last != std::string_view::npos) {
        if (const auto number = index(line.substr(last + 1))) {
            return std::pair(*number, withoutQuotes(line.substr(0, last)));
        }
    }
    return std::nullopt;
}

bool isHeaderWord(std::string_view line) {
    const std::string word = lowerCase(withoutQuotes(line));
    constexpr std::array kWords{"label", "labels",     "class",      "classes", "name",
                                "names", "class_name", "class name", "category"};
    return std::ranges::find(kWords, word) != kWords.end();
}

/// A name may hold commas, so only a header tells a third column from the rest of a name.
void keepNameColumn(std::string_view header, std::span<const std::string_view> rows,
                    NumberedLabels& numbered) {
    const char separator = findTableLayout(header, ",;\t|").separator;
    const CsvRow titles = parseCsvLine(header, separator);
    if (titles.size() < 3) {
        return;
    }
    if (std::ranges::count_if(titles, isHeaderWord) != 1) {
        throw Error(fmt::format("it has {} columns, and no header says which holds the names", titles.size()),
                    "Call that column \"name\", or remove the others.");
    }
    const std::size_t column = std::ranges::find_if(titles, isHeaderWord) - titles.begin();
    for (std::size_t row = 0; row < numbered.size(); ++row) {
        CsvRow cells = parseCsvLine(rows[row], separator);
        cells.resize(titles.size());
        numbered[row].second = cells[column];
    }
}

Labels labelsFromLines(std::string_view text, std::int64_t classCount) {
    std::vector<std::string_view> lines;
    for (std::string_view line : split(text, "\r\n")) {
        // Spreadsheets pad rows with separators.
        const auto first = line.find_first_not_of(",;\t ");
        if (first != std::string_view::npos && line[first] != '#') {
            lines.push_back(line.substr(first, line.find_last_not_of(",;\t ") + 1 - first));
        }
    }
    if (lines.size() == 1 && classCount > 1) {
        return parseCsvLine(lines[0], findTableLayout(lines[0], ",;\t").separator);
    }

    // A table, if every line below its title and header is numbered.
    const auto body = std::ranges::find_if(lines, [](auto line) { return numberedLine(line).has_value(); });
    NumberedLabels numbered;
    for (auto line = body; line != lines.end() && numberedLine(*line); ++line) {
        numbered.push_back(*numberedLine(*line));
    }
    const bool countsFromStart = !numbered.empty() && std::ranges::min(numbered).first <= 1;
    if (countsFromStart && (std::ssize(numbered) == classCount || 2 * numbered.size() > lines.size())) {
        if (body != lines.begin()) {
            keepNameColumn(*(body - 1), {body, lines.end()}, numbered);
        }
        return inIndexOrder(std::move(numbered));
    }

    if (std::ssize(lines) > classCount && isHeaderWord(*(lines.end() - classCount - 1))) {
        lines.erase(lines.begin(), lines.end() - classCount);
    }
    Labels labels;
    std::ranges::transform(lines, std::back_inserter(labels), withoutQuotes);
    return labels;
}

} // namespace

Labels labelsFromJson(const Json& json) {
    for (const auto* key : {"id2label", "label_names", "labels", "classes", "class_to_idx", "label2id"}) {
        if (member(json, key).is_structured()) {
            return labelsFromJson(json[key]);
        }
    }
    NumberedLabels numbered;
    for (const auto& [key, value] : json.items()) {
        // ImageNet's class index gives [synset, name].
        const Json& name = value.is_array() && !value.empty() ? value.back() : value;
        if (json.is_object() && value.is_number_integer()) {
            numbered.emplace_back(value.get<std::int64_t>(), key);
        } else if (const auto index = parseInteger(key); index && name.is_primitive()) {
            numbered.emplace_back(*index, plainText(name));
        } else {
            throw Error(fmt::format("the entry {} is not a class index with a name", inQuotes(key)),
                        "Give a list of names, or an object from index to name.");
        }
    }
    return inIndexOrder(std::move(numbered));
}

Labels readLabelFile(const Path& path, std::int64_t classCount) {
    return blaming(path, [&] {
        refuseFailedDownload(openFile(path));
        const std::string text = readTextFile(path);
        const std::string_view content = trimmed(text);
        const bool isJson = content.starts_with('{') || contains(content, "\n{") ||
                            (content.starts_with('[') && content.ends_with(']'));
        return isJson ? labelsFromJson(parseJson(text, "the file")) : labelsFromLines(text, classCount);
    });
}

} // namespace loupe
