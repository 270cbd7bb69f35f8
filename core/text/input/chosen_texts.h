#pragma once

#include "core/text/input/corpus.h"

namespace loupe {

/// A file's candidates or its references, with lists taken apart and sentence marks read. The corpus gets the
/// warnings and notes. `count` is how many segments are expected, where that is known.
std::vector<NamedText> textsOf(const ChosenText& chosen, TextRole role, Corpus& corpus,
                               std::size_t count = 0);

} // namespace loupe
