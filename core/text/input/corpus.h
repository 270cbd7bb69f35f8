#pragma once

#include "core/text/input/text_file.h"

#include <span>

namespace loupe {

/// A kind of debris, and how many segments it was taken off.
struct Cleaning {
    std::string_view kind;
    std::size_t segments = 0;
};

struct NamedText {
    std::string name;   ///< short, and unlike the others'
    std::string file;   ///< as it was given
    std::string column; ///< empty for a file of lines
    std::shared_ptr<const Segments> segments;
    std::vector<Cleaning> cleaned;
};

/// Systems' outputs and their references, segment by segment. The first reference has every segment.
struct Corpus {
    std::vector<NamedText> systems;
    std::vector<NamedText> references;
    std::vector<std::string> warnings;
    /// What was done to read and pair the files, where it is not plain to see.
    std::vector<std::string> notes;
    std::optional<NamedText> source;
    /// The records' other columns, each under its own name.
    std::vector<NamedText> fields;
    /// Where only some segments are kept, their places among all.
    std::vector<std::uint32_t> places;

    /// From 1, as in the files.
    std::size_t numberOf(std::size_t segment) const {
        return (places.empty() ? segment : places[segment]) + 1;
    }
    /// Throws if there is none of that name.
    const NamedText& field(std::string_view name) const;

    std::size_t size() const { return references.front().segments->size(); }
    std::string_view candidate(std::size_t system, std::size_t segment) const {
        return (*systems[system].segments)[segment];
    }
    std::string_view reference(std::size_t segment) const { return (*references.front().segments)[segment]; }
};

/// Each gets its file's name, with as much of its folder, or its column, as tells it from the rest.
void giveShortNames(std::vector<NamedText>& texts);

struct ChosenText {
    std::shared_ptr<const TextFile> file;
    ColumnChoice columns;
    TextRole role = TextRole::Unknown; ///< filled in as the corpus is put together
};

/// With no `references`, the candidates' files must carry their own.
Corpus assembleCorpus(std::span<const ChosenText> candidates, std::span<const ChosenText> references,
                      const std::optional<ChosenText>& source = {});

/// Only the segments whose field has one of the values. Throws if there are none.
Corpus narrowedCorpus(Corpus corpus, std::string_view field, const std::vector<std::string>& values);

} // namespace loupe
