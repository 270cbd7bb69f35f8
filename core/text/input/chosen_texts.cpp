#include "core/text/input/chosen_texts.h"

#include "core/base/text.h"
#include "core/text/input/columns.h"
#include "core/text/input/listed_texts.h"

#include <fmt/format.h>

namespace loupe {
namespace {

/// In a table, an empty cell is the only way to say that a segment has fewer references.
std::shared_ptr<const Segments> withoutEmpty(const Segments& cells) {
    const auto kept = std::make_shared<Segments>();
    for (std::size_t index = 0; index < cells.size(); ++index) {
        if (cells[index].empty()) {
            kept->padTo(index + 1);
        } else {
            kept->add(cells[index]);
        }
    }
    return kept;
}

TextLists listsIn(const TextFile& file, const TextColumn& column, TextRole role, std::size_t count,
                  std::vector<std::string>& notes) {
    const Segments& cells = *column.texts.front();
    const auto noted = [&](const TextLists& lists, std::string_view how) {
        if (!lists.empty()) {
            notes.push_back(fmt::format("The texts of {} were read {}.", file.shortName(), how));
        }
        return lists;
    };
    // In JSON a list is a list, so a text that looks like one is what the model wrote.
    if (file.isVerbatim || (file.format != TextFormat::Lines && !file.isTable())) {
        return {};
    }
    if (TextLists lists = noted(printedLists(cells), "from printed lists"); !lists.empty()) {
        if (role == TextRole::Candidate && lists.size() > 1) {
            throw Error(
                "its candidates are printed lists, and a candidate is one text",
                "Join the words with spaces. If the brackets are text, use --format lines, or JSONL.");
        }
        return lists;
    }
    if (file.format != TextFormat::Lines) {
        return {};
    }
    if (role == TextRole::Candidate) {
        refuseTabbedCandidates(cells);
        return {};
    }
    return cells.size() != count
               ? noted(groupedReferences(cells, count), "as groups of references between empty lines")
               : noted(tabbedReferences(cells), "as references parted within each line");
}

void requireEverySegment(const TextFile& file, const TextColumn& column) {
    for (std::size_t place = 0; place < file.segments; ++place) {
        if (!column.texts.front()->has(place)) {
            throw Error(fmt::format("{} lacks the segment {}", inQuotes(column.name),
                                    inQuotes((*file.find("id")->texts.front())[place])),
                        "Give it every segment that has a reference.");
        }
    }
}

void addDoubts(const ChosenText& chosen, TextRole role, const std::vector<const TextColumn*>& columns,
               std::vector<std::string>& warnings) {
    const TextFile& file = *chosen.file;
    if (file.isTable() && !file.hasNames) {
        warnings.push_back(fmt::format("{} has no header that names its columns, so its first row is a "
                                       "segment. If it is a header, say so (--header).",
                                       file.name));
    }
    if (role == TextRole::Candidate && holdsOneText(file) && isNamedLikeReference(file.shortName())) {
        warnings.push_back(
            fmt::format("{} is named like a reference, but is scored as a system.", file.name));
    }
    if (file.format != TextFormat::Lines &&
        (role == TextRole::Candidate ? chosen.columns.candidates : chosen.columns.references).empty()) {
        std::ranges::move(doubtsAbout(file, role, columns), std::back_inserter(warnings));
    }
}

} // namespace

std::vector<NamedText> textsOf(const ChosenText& chosen, TextRole role, Corpus& corpus, std::size_t count) {
    const TextFile& file = *chosen.file;
    std::vector<NamedText> texts;
    const std::vector<const TextColumn*> columns = chooseColumns(file, role, chosen.columns);
    for (const TextColumn* column : columns) {
        TextLists lists = blaming(file.name, [&] {
            if (file.format == TextFormat::Markup) {
                requireEverySegment(file, *column);
            }
            return listsIn(file, *column, role, count, corpus.notes);
        });
        if (lists.empty()) {
            lists.assign(column->texts.begin(), column->texts.end());
        }
        if (lists.size() > 2 &&
            std::ranges::all_of(lists, [](const auto& items) { return !contains((*items)[0], " "); }) &&
            chosen.columns.references.empty()) {
            corpus.warnings.push_back(fmt::format("Each word in the lists of {} counts as a reference of its "
                                                  "own. If they are tokens, join them.",
                                                  inQuotes(column->name)));
        }
        for (std::shared_ptr<const Segments>& segments : lists) {
            if (auto plain = file.isVerbatim ? nullptr : withoutSentenceMarks(*segments)) {
                corpus.notes.push_back(fmt::format("The marks in {} part its sentences.", file.shortName()));
                segments = std::move(plain);
            }
            const bool mayLack = file.isTable() && role == TextRole::Reference && !texts.empty();
            texts.push_back({{},
                             file.name,
                             file.format == TextFormat::Lines ? "" : column->name,
                             mayLack ? withoutEmpty(*segments) : segments});
        }
    }
    addDoubts(chosen, role, columns, corpus.warnings);
    return texts;
}

} // namespace loupe
