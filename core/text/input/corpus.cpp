#include "core/text/input/corpus.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/text/input/columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace loupe {
namespace {

/// In a table, an empty cell is the only way to say that a segment has fewer references.
std::shared_ptr<const Segments> withoutEmpty(const Segments& cells) {
    const auto kept = std::make_shared<Segments>();
    for (std::size_t index = 0; index < cells.size(); ++index) {
        cells[index].empty() ? kept->padTo(index + 1) : kept->add(cells[index]);
    }
    return kept;
}

std::vector<NamedText> textsOf(const ChosenText& chosen, TextRole role, std::vector<std::string>& warnings) {
    const TextFile& file = *chosen.file;
    std::vector<NamedText> texts;
    const std::vector<const TextColumn*> columns = chooseColumns(file, role, chosen.columns);
    for (const TextColumn* column : columns) {
        for (const auto& segments : column->texts) {
            const bool mayLack = file.isTable() && role == TextRole::Reference && !texts.empty();
            texts.push_back({{},
                             file.name,
                             file.format == TextFormat::Lines ? "" : column->name,
                             mayLack ? withoutEmpty(*segments) : segments});
        }
    }
    if (file.isTable() && !file.hasNames) {
        warnings.push_back(fmt::format("{} has no header that names its columns, so its first row is a "
                                       "segment. If it is a header, say so (--header).",
                                       file.name));
    }
    if (role == TextRole::Candidate && file.columns.size() == 1 &&
        isNamedLikeReference(Path(file.name).filename().string())) {
        warnings.push_back(
            fmt::format("{} is named like a reference, but is scored as a system.", file.name));
    }
    if (file.format != TextFormat::Lines &&
        (role == TextRole::Candidate ? chosen.columns.candidates : chosen.columns.references).empty()) {
        std::ranges::move(doubtsAbout(file, role, columns), std::back_inserter(warnings));
    }
    return texts;
}

std::size_t emptyAtEnd(const Segments& segments) {
    std::size_t count = 0;
    while (count < segments.size() && segments[segments.size() - 1 - count].empty()) {
        ++count;
    }
    return count;
}

void requireSameCount(const NamedText& text, const NamedText& first) {
    const auto count = std::ssize(*text.segments);
    const auto wanted = std::ssize(*first.segments);
    if (count == wanted) {
        return;
    }
    const NamedText& longer = count > wanted ? text : first;
    const bool endsInEmpty = std::cmp_greater_equal(emptyAtEnd(*longer.segments), std::abs(count - wanted));
    const auto counted = [](const NamedText& of) {
        return fmt::format("{} {}{}", of.segments->size(), of.column.empty() ? "line" : "segment",
                           of.segments->size() == 1 ? "" : "s");
    };
    const std::string counting = text.column.empty() && first.column.empty()
                                     ? "An empty line is a segment."
                                     : "In a table, empty rows are skipped, and a header that is not "
                                       "recognised counts as a segment (see --header).";
    throw Error(fmt::format("it has {}, and {} has {}", counted(text), first.file, counted(first)),
                endsInEmpty
                    ? fmt::format("An empty line is a segment: remove those at the end of {}.", longer.file)
                    : "Each candidate needs a reference in the same place. " + counting,
                text.file);
}

void requireSameReferences(const std::vector<NamedText>& own, const std::vector<NamedText>& first) {
    requireSameCount(own.front(), first.front());
    if (!std::ranges::equal(
            own, first, [](const NamedText& a, const NamedText& b) { return *a.segments == *b.segments; })) {
        throw Error("its references differ from those in " + first.front().file,
                    "Put the records in the same order, or compare the files one at a time.",
                    own.front().file);
    }
}

void warnOfUnequalIds(const std::vector<const TextFile*>& files, std::vector<std::string>& warnings) {
    std::pair<const TextFile*, const Segments*> first;
    for (const TextFile* file : files) {
        const auto ids = std::ranges::find_if(
            file->columns, [](const TextColumn& column) { return isSameName(column.name, "id"); });
        if (ids != file->columns.end() && first.first == nullptr) {
            first = {file, ids->texts.front().get()};
        } else if (ids != file->columns.end() && *ids->texts.front() != *first.second) {
            warnings.push_back(fmt::format(
                "The ids in {} differ from those in {}. Segments are paired by their order, not by id.",
                file->name, first.first->name));
        }
    }
}

/// The file's name, with as much of its folder, or its column, as tells it from the rest.
void giveShortNames(std::vector<NamedText>& texts) {
    const auto tail = [](const std::string& path, std::size_t parts) {
        const std::vector<std::string_view> all = split(path, "/");
        return fmt::format("{}", fmt::join(std::span(all).last(std::min(parts, all.size())), "/"));
    };
    for (NamedText& text : texts) {
        std::size_t parts = 1;
        while (std::ranges::any_of(texts, [&](const NamedText& other) {
            return other.file != text.file && tail(other.file, parts) == tail(text.file, parts);
        })) {
            ++parts;
        }
        const bool onlyFile = std::ranges::count(texts, text.file, &NamedText::file) == std::ssize(texts);
        const bool byColumn = onlyFile && texts.size() > 1 && !text.column.empty();
        text.name =
            printable(byColumn ? text.column
                               : tail(text.file, parts) + (text.column.empty() ? "" : ": " + text.column));
    }
}

void appendTexts(std::vector<NamedText>& all, const std::vector<NamedText>& more) {
    all.insert(all.end(), more.begin(), more.end());
}

std::vector<NamedText> ownReferences(const ChosenText& chosen, std::vector<std::string>& warnings) {
    if (chosen.file->columns.size() == 1) {
        throw Error("there are no references to compare it with", "Name their file with --ref.",
                    chosen.file->name);
    }
    std::vector<NamedText> own = textsOf(chosen, TextRole::Reference, warnings);
    for (const TextColumn* column : chooseColumns(*chosen.file, TextRole::Candidate, chosen.columns)) {
        if (column->texts.front() == own.front().segments) {
            throw Error(inQuotes(column->name) + " would be both the candidate and the reference",
                        "Name the references' file with --ref, or their column with --ref-column.",
                        chosen.file->name);
        }
    }
    return own;
}

} // namespace

Corpus assembleCorpus(std::span<const ChosenText> candidates, std::span<const ChosenText> references) {
    Corpus corpus;
    std::vector<const TextFile*> files;
    for (const ChosenText& chosen : references) {
        files.push_back(chosen.file.get());
        appendTexts(corpus.references, textsOf(chosen, TextRole::Reference, corpus.warnings));
    }
    for (const ChosenText& chosen : candidates) {
        files.push_back(chosen.file.get());
        appendTexts(corpus.systems, textsOf(chosen, TextRole::Candidate, corpus.warnings));
        if (corpus.references.empty()) {
            corpus.references = ownReferences(chosen, corpus.warnings);
        } else if (references.empty() && carriesReferences(*chosen.file, chosen.columns)) {
            requireSameReferences(ownReferences(chosen, corpus.warnings), corpus.references);
        }
    }
    for (std::vector<NamedText>* texts : {&corpus.references, &corpus.systems}) {
        for (const NamedText& text : *texts) {
            requireSameCount(text, corpus.references.front());
        }
        giveShortNames(*texts);
    }
    for (const TextFile* file : files) {
        corpus.warnings.insert(corpus.warnings.end(), file->warnings.begin(), file->warnings.end());
    }
    warnOfUnequalIds(files, corpus.warnings);
    std::set<std::string> seen;
    std::erase_if(corpus.warnings, [&](const std::string& warning) { return !seen.insert(warning).second; });
    return corpus;
}

} // namespace loupe
