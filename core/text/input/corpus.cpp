#include "core/text/input/corpus.h"

#include "core/base/file.h"
#include "core/base/ledger.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/text/input/chosen_texts.h"
#include "core/text/input/columns.h"
#include "core/text/input/likeness.h"
#include "core/text/input/pairing.h"
#include "core/text/input/slips.h"
#include "core/text/input/utterance_ids.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace loupe {
namespace {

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
    const std::string slip = describeSlip(text, first);
    throw Error(fmt::format("it has {}, and {} has {}", counted(text), first.file, counted(first)),
                !slip.empty() ? slip
                : endsInEmpty
                    ? fmt::format("An empty line is a segment: remove those at the end of {}.", longer.file)
                    : "Each candidate needs a reference in the same place. " + counting,
                text.file);
}

void requireSameReferences(const std::vector<NamedText>& own, const std::vector<NamedText>& first) {
    requireSameCount(own.front(), first.front());
    if (!std::ranges::equal(
            own, first, [](const NamedText& a, const NamedText& b) { return *a.segments == *b.segments; })) {
        throw Error("its references differ from those in " + first.front().file,
                    "Give the records ids or the same order, or compare the files one at a time.",
                    own.front().file);
    }
}

std::vector<NamedText> ownReferences(const ChosenText& chosen, Corpus& corpus) {
    if (holdsOneText(*chosen.file)) {
        throw Error("there are no references to compare it with", "Name their file with --ref.",
                    chosen.file->name)
            .mendedBy("--ref");
    }
    const TextColumn* own = chooseColumns(*chosen.file, TextRole::Reference, chosen.columns).front();
    if (std::ranges::count(chooseColumns(*chosen.file, TextRole::Candidate, chosen.columns), own) > 0) {
        throw Error(inQuotes(own->name) + " would be both the candidate and the reference",
                    "Name the references' file with --ref, or their column with --ref-column.",
                    chosen.file->name)
            .mendedBy("--ref-column");
    }
    return textsOf(chosen, TextRole::Reference, corpus);
}

/// Against references without ids, records that came back out of turn are put in the order of theirs, if the
/// texts bear that out.
void restoreOrder(ChosenText& candidate, const NamedText& reference, std::vector<std::string>& notes) {
    const std::shared_ptr<const TextFile> sorted = sortedById(candidate);
    const auto likeness = [&](const TextFile& file) {
        return likenessOf(*chooseColumns(file, TextRole::Candidate, candidate.columns).front()->texts.front(),
                          *reference.segments);
    };
    if (sorted && likeness(*sorted) > likeness(*candidate.file)) {
        notes.push_back(
            fmt::format("The records of {} were put in the order of their ids.", sorted->shortName()));
        candidate.file = sorted;
    }
}

bool isScored(const Corpus& corpus, const TextFile& file, const TextColumn& column) {
    const auto isColumn = [&](const NamedText& text) {
        return text.file == file.name && text.column == column.name;
    };
    return file.format == TextFormat::Lines || std::ranges::any_of(corpus.systems, isColumn) ||
           std::ranges::any_of(corpus.references, isColumn);
}

/// A file that was given as the source must have one.
std::optional<NamedText> sourceIn(const ChosenText& chosen, bool isGiven, const Corpus& corpus) {
    const TextFile& file = *chosen.file;
    const TextColumn* column =
        isGiven && holdsOneText(file)
            ? guessColumns(file, TextRole::Source).front()
            : sourceColumn(file, chosen.columns,
                           std::bind_front(isScored, std::cref(corpus), std::cref(file)));
    if (column == nullptr && isGiven) {
        throw Error("its names do not tell which column holds the source", "Choose with --source-column.",
                    file.name)
            .mendedBy("--source-column");
    }
    if (column == nullptr) {
        return std::nullopt;
    }
    const bool isLines = file.format == TextFormat::Lines;
    NamedText source{isLines ? file.shortName() : column->name, file.name, isLines ? "" : column->name,
                     column->texts.front()};
    requireSameCount(source, corpus.references.front());
    return source;
}

void addSourceAndFields(std::span<const ChosenText> files, bool isLastTheSource, Corpus& corpus) {
    for (const ChosenText& chosen : isLastTheSource ? files.last(1) : files) {
        corpus.source = corpus.source ? corpus.source : sourceIn(chosen, isLastTheSource, corpus);
    }
    if (const std::string& chosen = files.front().columns.source; !corpus.source && !chosen.empty()) {
        throw Error("no file has a column " + inQuotes(chosen), "Check --source-column.");
    }
    for (const ChosenText& chosen : files) {
        for (const TextColumn& column : chosen.file->columns) {
            const bool holdsValues =
                column.texts.size() == 1 && (column.fault.empty() || contains(column.fault, "has no"));
            if (holdsValues && !isScored(corpus, *chosen.file, column) &&
                std::ranges::count(corpus.fields, column.name, &NamedText::name) == 0) {
                corpus.fields.push_back({column.name, chosen.file->name, column.name, column.texts.front()});
            }
        }
    }
}

/// Short answers may have several references of one word, but sentences do not.
void refuseListsOfTokens(const Corpus& corpus) {
    constexpr std::size_t kSampled = 20;
    std::size_t tokenized = 0;
    const std::size_t sampled = std::min(corpus.size(), kSampled);
    for (std::size_t segment = 0; segment < sampled; ++segment) {
        std::set<std::string_view> words;
        for (const NamedText& reference : corpus.references) {
            words.insert((*reference.segments)[segment]);
        }
        const bool areWords = words.size() > 4 && std::ranges::none_of(words, [](std::string_view word) {
                                  return contains(word, " ");
                              });
        tokenized += areWords && std::ranges::count(corpus.candidate(0, segment), ' ') > 2 ? 1 : 0;
    }
    if (2 * tokenized > sampled) {
        throw Error("its references are lists of single words, and the candidates are sentences",
                    "Join each reference's tokens with spaces.", corpus.references.front().file);
    }
}

/// Python writes True and 1.0 where JSON has true and 1.
bool isSameValue(std::string_view first, std::string_view second) {
    const bool isFlag = isSameName(first, "true") || isSameName(first, "false");
    return first == second || (isFlag && isSameName(first, second)) ||
           (contains(first, ".") && parseReal(first) && parseReal(first) == parseReal(second));
}

void removeRepeats(std::vector<std::string>& sentences) {
    std::set<std::string> seen;
    std::erase_if(sentences, [&](const std::string& sentence) { return !seen.insert(sentence).second; });
}

} // namespace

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

const NamedText& Corpus::field(std::string_view name) const {
    std::vector<std::string> names;
    for (const NamedText& each : fields) {
        if (isSameName(each.name, name) || each.name == dottedPath(name)) {
            return each;
        }
        names.push_back(each.name);
    }
    throw Error("the records have no field " + inQuotes(name),
                names.empty() ? "Fields come from the other columns of a table or of JSONL."
                              : fmt::format("They have {}.", listNames(names, 12)));
}

Corpus assembleCorpus(std::span<const ChosenText> candidates, std::span<const ChosenText> references,
                      const std::optional<ChosenText>& source) {
    Corpus corpus;
    std::vector<ChosenText> files(references.begin(), references.end());
    append(files, candidates);
    if (source) {
        files.push_back(*source);
    }
    for (std::size_t index = 0; index < files.size(); ++index) {
        files[index].role = index < references.size()                       ? TextRole::Reference
                            : index < references.size() + candidates.size() ? TextRole::Candidate
                                                                            : TextRole::Source;
    }
    takeUtteranceIdsApart(files, corpus.notes);
    pairRecords(files, corpus.notes);
    for (const ChosenText& chosen : std::span(files).first(references.size())) {
        append(corpus.references,
               textsOf(chosen, TextRole::Reference, corpus, files[references.size()].file->segments));
    }
    for (ChosenText& chosen : std::span(files).subspan(references.size(), candidates.size())) {
        if (!references.empty() && references.front().file->columns.size() == 1) {
            restoreOrder(chosen, corpus.references.front(), corpus.notes);
        }
        append(corpus.systems, textsOf(chosen, TextRole::Candidate, corpus));
        if (corpus.references.empty()) {
            corpus.references = ownReferences(chosen, corpus);
        } else if (references.empty() && carriesReferences(*chosen.file, chosen.columns)) {
            requireSameReferences(ownReferences(chosen, corpus), corpus.references);
        }
    }
    for (std::vector<NamedText>* texts : {&corpus.references, &corpus.systems}) {
        for (const NamedText& text : *texts) {
            requireSameCount(text, corpus.references.front());
        }
        giveShortNames(*texts);
    }
    refuseListsOfTokens(corpus);
    addSourceAndFields(files, source.has_value(), corpus);
    for (const ChosenText& chosen : files) {
        append(corpus.warnings, chosen.file->warnings);
    }
    removeRepeats(corpus.warnings);
    removeRepeats(corpus.notes);
    return corpus;
}

Corpus narrowedCorpus(Corpus corpus, std::string_view field, const std::vector<std::string>& values) {
    const NamedText tested = corpus.field(field);
    std::vector<std::uint32_t> kept;
    std::vector<std::uint32_t> places;
    for (std::uint32_t segment = 0; segment < corpus.size(); ++segment) {
        if (std::ranges::any_of(values, std::bind_front(isSameValue, trimmed((*tested.segments)[segment])))) {
            kept.push_back(segment);
            places.push_back(static_cast<std::uint32_t>(corpus.numberOf(segment) - 1));
        }
    }
    if (kept.empty()) {
        throw Error(
            fmt::format("no segment has {} as its {}", listNames(values), inQuotes(tested.name)),
            fmt::format("The first has {}. --group-by lists them all.", inQuotes((*tested.segments)[0])));
    }
    corpus.notes.push_back(fmt::format(
        "Only segments whose {} is among {} were scored: {} of {}.", inQuotes(tested.name), listNames(values),
        formatCount(std::ssize(kept)), formatCount(static_cast<std::int64_t>(corpus.size()))));
    for (std::vector<NamedText>* texts : {&corpus.systems, &corpus.references, &corpus.fields}) {
        for (NamedText& text : *texts) {
            text.segments = pickedSegments(*text.segments, kept);
        }
    }
    if (corpus.source) {
        corpus.source->segments = pickedSegments(*corpus.source->segments, kept);
    }
    corpus.places = std::move(places);
    return corpus;
}

} // namespace loupe
