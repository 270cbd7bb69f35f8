#pragma once

#include "core/text/input/text_file.h"

#include <span>

namespace loupe {

struct NamedText {
    std::string name;   ///< short, and unlike the others'
    std::string file;   ///< as it was given
    std::string column; ///< empty for a file of lines
    std::shared_ptr<const Segments> segments;
};

/// Systems' outputs and their references, segment by segment. The first reference has every segment.
struct Corpus {
    std::vector<NamedText> systems;
    std::vector<NamedText> references;
    std::vector<std::string> warnings;

    std::size_t size() const { return references.front().segments->size(); }
    std::string_view candidate(std::size_t system, std::size_t segment) const {
        return (*systems[system].segments)[segment];
    }
    std::string_view reference(std::size_t segment) const { return (*references.front().segments)[segment]; }
};

struct ChosenText {
    std::shared_ptr<const TextFile> file;
    ColumnChoice columns;
};

/// With no `references`, the candidates' files must carry their own.
Corpus assembleCorpus(std::span<const ChosenText> candidates, std::span<const ChosenText> references);

} // namespace loupe
