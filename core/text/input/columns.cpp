#include "core/text/input/columns.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace loupe {
namespace {

constexpr std::size_t kMostColumnsNamed = 12;

constexpr std::size_t kSampledCells = 200;

NamedRole roleOfColumn(const TextColumn& column) {
    return column.role ? NamedRole{*column.role, "stated"} : roleOfName(column.name);
}

template <class Test>
std::vector<const TextColumn*> columnsWhere(const TextFile& file, Test test) {
    std::vector<const TextColumn*> found;
    for (const TextColumn& column : file.columns) {
        if (test(column)) {
            found.push_back(&column);
        }
    }
    return found;
}

std::vector<const TextColumn*> columnsNamedAs(const TextFile& file, TextRole role) {
    std::vector<const TextColumn*> named =
        columnsWhere(file, [&](const TextColumn& column) { return roleOfColumn(column).role == role; });
    // A list of objects is no text, but a field of its items may be.
    std::erase_if(named, [&](const TextColumn* column) {
        return !column->fault.empty() && file.find(column->name + ".0.text") != nullptr;
    });
    return named;
}

std::vector<const TextColumn*> textColumns(const TextFile& file) {
    return columnsWhere(file, [&](const TextColumn& column) {
        return file.columns.size() == 1 || (column.role != TextRole::Unknown && !isNamedLikeId(column.name));
    });
}

/// The share of its first cells that have two spaces or more, or are too long for a class's name.
double shareOfSentences(const TextColumn& column) {
    const Segments& cells = *column.texts.front();
    const std::size_t sampled = std::min(cells.size(), kSampledCells);
    std::size_t sentences = 0;
    for (std::size_t index = 0; index < sampled; ++index) {
        sentences += std::ranges::count(cells[index], ' ') > 1 || cells[index].size() > 30 ? 1 : 0;
    }
    return static_cast<double>(sentences) / static_cast<double>(sampled);
}

/// "label" and "target" are as often a class, which no sentence is scored against.
std::vector<const TextColumn*> referencesByName(const TextFile& file) {
    const std::vector<const TextColumn*> candidates = columnsNamedAs(file, TextRole::Candidate);
    const auto others =
        columnsWhere(file, [](const TextColumn& column) { return mayNameReference(column.name); });
    const bool scoresSentences =
        candidates.empty() ? !others.empty() : shareOfSentences(*candidates.front()) > 0.5;
    std::vector<const TextColumn*> named = columnsNamedAs(file, TextRole::Reference);
    std::erase_if(named, [&](const TextColumn* column) {
        const std::string_view family = roleOfColumn(*column).family;
        return scoresSentences && (family == "label" || family == "target") && column->fault.empty() &&
               shareOfSentences(*column) == 0 && (family == "label" || !others.empty());
    });
    return named.empty() && others.size() == 1 ? others : named;
}

std::string columnOption(TextRole role) {
    if (role == TextRole::Candidate) {
        return "--column";
    }
    return role == TextRole::Source ? "--source-column" : "--ref-column";
}

std::string columnAdvice(const TextFile& file, TextRole role) {
    std::vector<std::string> names;
    for (const TextColumn& column :
         std::span(file.columns).first(std::min(file.columns.size(), kMostColumnsNamed))) {
        names.push_back(file.hasNames ? inQuotes(column.name)
                                      : fmt::format("{} ({})", column.name,
                                                    inQuotes((*column.texts.front())[0].substr(0, 30))));
    }
    return fmt::format("Choose with {}. It has {}{}.", columnOption(role), fmt::join(names, ", "),
                       file.columns.size() > names.size() ? " and more" : "");
}

const TextColumn& findColumn(const TextFile& file, const std::string& name, TextRole role) {
    for (const std::string& spelling : {name, dottedPath(name)}) {
        if (const TextColumn* found = file.find(spelling)) {
            return *found;
        }
    }
    if (const auto number = parseInteger(name);
        file.isTable() && number && *number >= 1 && *number <= std::ssize(file.columns)) {
        return file.columns[*number - 1];
    }
    throw Error((parseInteger(name) == 0 ? "columns are numbered from 1, so it has no column "
                                         : "it has no column ") +
                    inQuotes(name),
                columnAdvice(file, role), file.name)
        .mendedBy(columnOption(role));
}

} // namespace

std::vector<const TextColumn*> guessColumns(const TextFile& file, TextRole role) {
    std::vector<const TextColumn*> named =
        role == TextRole::Reference ? referencesByName(file) : columnsNamedAs(file, role);
    const auto familyOf = [](const TextColumn* column) { return roleOfColumn(*column).family; };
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
    if (named.empty() && holdsOneText(file)) {
        return textColumns(file);
    }
    return named.empty() && !hasRoles && file.find("text") != nullptr ? std::vector{file.find("text")}
                                                                      : named;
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
                    columnAdvice(file, role), file.name)
            .mendedBy(columnOption(role));
    }
    for (const TextColumn* column : chosen) {
        const bool isFurtherReference = role == TextRole::Reference && column != chosen.front();
        if (!column->fault.empty() && !(isFurtherReference && contains(column->fault, "has no text"))) {
            throw Error(column->fault, "Give every record its text. Write an empty one as \"\".", file.name);
        }
        if (role == TextRole::Candidate && column->texts.size() > 1) {
            throw Error(inQuotes(column->name) + " holds lists, and a candidate is one text",
                        fmt::format("Join its words with spaces, or its sentences with \\n; or take the "
                                    "first with --column {}.0.",
                                    printable(column->name)),
                        file.name);
        }
    }
    return chosen;
}

std::vector<std::string> doubtsAbout(const TextFile& file, TextRole role,
                                     const std::vector<const TextColumn*>& chosen) {
    std::vector<std::string> doubts;
    const TextColumn& first = *chosen.front();
    const std::string_view sample = (*first.texts.front())[0];
    if (file.columns.size() > 1 && parseReal(sample) &&
        parseReal((*first.texts.front())[file.segments - 1])) {
        doubts.push_back(fmt::format("{} in {} holds numbers. Check that it is the right column.",
                                     inQuotes(first.name), file.name));
    }
    for (const TextColumn& other : file.columns) {
        const bool isAlike = !other.role && roleOfName(split(other.name, "_-. ").front()).role == role &&
                             contains((*other.texts.front())[0], " ");
        if (isAlike && std::ranges::count(chosen, &other) == 0) {
            doubts.push_back(fmt::format("{} in {} was not used. Choose it with {}.", inQuotes(other.name),
                                         file.name, columnOption(role)));
        }
    }
    return doubts;
}

const TextColumn* sourceColumn(const TextFile& file, const ColumnChoice& choice,
                               const std::function<bool(const TextColumn&)>& isTaken) {
    if (!choice.source.empty() && file.format != TextFormat::Lines) {
        return file.find(dottedPath(choice.source)) != nullptr || parseInteger(choice.source)
                   ? &findColumn(file, choice.source, TextRole::Source)
                   : file.find(choice.source);
    }
    const auto named = columnsWhere(file, [&](const TextColumn& column) {
        return sourceRank(column.name) > 0 && column.role.value_or(TextRole::Source) == TextRole::Source &&
               column.texts.size() == 1 && column.texts.front()->has(0) && !isTaken(column);
    });
    // Alpaca's "input" is mostly empty, and "source" may name a data set.
    const auto best = std::ranges::max_element(named, {}, [](const TextColumn* column) {
        return std::pair(shareOfSentences(*column) > 0.5, sourceRank(column->name));
    });
    return best == named.end() ? nullptr : *best;
}

bool holdsOneText(const TextFile& file) {
    return textColumns(file).size() == 1;
}

bool carriesReferences(const TextFile& file, const ColumnChoice& choice) {
    return !holdsOneText(file) &&
           (!choice.references.empty() || !columnsNamedAs(file, TextRole::Reference).empty() ||
            !referencesByName(file).empty()) &&
           (!choice.candidates.empty() || !columnsNamedAs(file, TextRole::Candidate).empty());
}

} // namespace loupe
