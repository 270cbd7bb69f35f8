#include "core/text/input/columns.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace loupe {
namespace {

constexpr std::size_t kMostColumnsNamed = 12;

std::vector<const TextColumn*> columnsNamedAs(const TextFile& file, TextRole role) {
    std::vector<const TextColumn*> named;
    for (const TextColumn& column : file.columns) {
        named.insert(named.end(), roleOfName(column.name).role == role ? 1 : 0, &column);
    }
    return named;
}

std::string columnAdvice(const TextFile& file, TextRole role) {
    std::vector<std::string> names;
    for (const TextColumn& column :
         std::span(file.columns).first(std::min(file.columns.size(), kMostColumnsNamed))) {
        names.push_back(file.hasNames ? inQuotes(column.name)
                                      : fmt::format("{} ({})", column.name,
                                                    inQuotes((*column.texts.front())[0].substr(0, 30))));
    }
    return fmt::format("Choose with {}. It has {}{}.",
                       role == TextRole::Candidate ? "--column" : "--ref-column", fmt::join(names, ", "),
                       file.columns.size() > names.size() ? " and more" : "");
}

const TextColumn& findColumn(const TextFile& file, const std::string& name, TextRole role) {
    auto found = std::ranges::find(file.columns, name, &TextColumn::name);
    if (found == file.columns.end()) {
        found = std::ranges::find_if(file.columns,
                                     [&](const TextColumn& column) { return isSameName(column.name, name); });
    }
    if (found != file.columns.end()) {
        return *found;
    }
    if (const auto number = parseInteger(name);
        file.isTable() && number && *number >= 1 && *number <= std::ssize(file.columns)) {
        return file.columns[*number - 1];
    }
    throw Error((parseInteger(name) == 0 ? "columns are numbered from 1, so it has no column "
                                         : "it has no column ") +
                    inQuotes(name),
                columnAdvice(file, role), file.name);
}

} // namespace

std::vector<const TextColumn*> guessColumns(const TextFile& file, TextRole role) {
    std::vector<const TextColumn*> named = columnsNamedAs(file, role);
    const auto familyOf = [](const TextColumn* column) { return roleOfName(column->name).family; };
    const auto isPlainest = [&](const TextColumn* column) {
        return familyOf(column) == "candidate" || familyOf(column) == "reference" ||
               familyOf(column) == "ref";
    };
    if (std::ranges::any_of(named, isPlainest)) {
        std::erase_if(named, std::not_fn(isPlainest));
    } else if (std::ranges::any_of(named, [&](const TextColumn* column) {
                   return familyOf(column) != familyOf(named.front());
               })) {
        return {};
    }
    // "text" is the text only where no column has a role: beside a prediction or a label it is the input.
    const bool hasRoles = !columnsNamedAs(file, TextRole::Candidate).empty() ||
                          !columnsNamedAs(file, TextRole::Reference).empty();
    for (const TextColumn& column : file.columns) {
        if (named.empty() && (file.columns.size() == 1 || (!hasRoles && isSameName(column.name, "text")))) {
            named.push_back(&column);
        }
    }
    return named;
}

std::vector<const TextColumn*> chooseColumns(const TextFile& file, TextRole role,
                                             const ColumnChoice& choice) {
    std::vector<const TextColumn*> chosen;
    if (file.format != TextFormat::Lines) {
        for (const std::string& name : role == TextRole::Candidate ? choice.candidates : choice.references) {
            chosen.push_back(&findColumn(file, name, role));
        }
    }
    if (chosen.empty()) {
        chosen = guessColumns(file, role);
    }
    if (chosen.empty()) {
        throw Error(fmt::format("its names do not tell which {} holds the {}",
                                file.isTable() ? "column" : "field",
                                role == TextRole::Candidate ? "candidates" : "references"),
                    columnAdvice(file, role), file.name);
    }
    for (const TextColumn* column : chosen) {
        const bool isFurtherReference = role == TextRole::Reference && column != chosen.front();
        if (!column->fault.empty() && !(isFurtherReference && contains(column->fault, "has no text"))) {
            throw Error(column->fault, "Give every record its text. Write an empty one as \"\".", file.name);
        }
        if (role == TextRole::Candidate && column->texts.size() > 1) {
            throw Error(inQuotes(column->name) + " holds lists, and a candidate is one text",
                        "Join its words with spaces, or its sentences with \\n.", file.name);
        }
    }
    return chosen;
}

std::vector<std::string> doubtsAbout(const TextFile& file, TextRole role,
                                     const std::vector<const TextColumn*>& chosen) {
    std::vector<std::string> doubts;
    const TextColumn& first = *chosen.front();
    const std::string_view sample = (*first.texts.front())[0];
    const auto isOneWord = [](const auto& texts) { return !contains((*texts)[0], " "); };
    if ((sample.starts_with("['") || sample.starts_with("[\"")) && sample.ends_with(']')) {
        doubts.push_back(fmt::format("{} seems to hold printed lists, whose brackets and quotation marks are "
                                     "scored as text. Save lists as JSONL.",
                                     file.name));
    } else if (first.texts.size() > 2 && std::ranges::all_of(first.texts, isOneWord)) {
        doubts.push_back(fmt::format(
            "Each word in the lists of {} counts as a reference of its own. If they are tokens, join them.",
            inQuotes(first.name)));
    } else if (file.columns.size() > 1 && parseReal(sample) &&
               parseReal((*first.texts.front())[file.segments - 1])) {
        doubts.push_back(fmt::format("{} in {} holds numbers. Check that it is the right column.",
                                     inQuotes(first.name), file.name));
    }
    for (const TextColumn& other : file.columns) {
        const bool isAlike = roleOfName(split(other.name, "_-. ").front()).role == role &&
                             contains((*other.texts.front())[0], " ");
        if (isAlike && std::ranges::count(chosen, &other) == 0) {
            doubts.push_back(fmt::format("{} in {} was not used. {}", inQuotes(other.name), file.name,
                                         role == TextRole::Candidate ? "Choose it with --column."
                                                                     : "Choose it with --ref-column."));
        }
    }
    return doubts;
}

bool carriesReferences(const TextFile& file, const ColumnChoice& choice) {
    return file.columns.size() > 1 &&
           (!choice.references.empty() || !columnsNamedAs(file, TextRole::Reference).empty()) &&
           (!choice.candidates.empty() || !columnsNamedAs(file, TextRole::Candidate).empty());
}

} // namespace loupe
