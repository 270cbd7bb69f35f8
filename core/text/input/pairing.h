#pragma once

#include "core/text/input/corpus.h"

namespace loupe {

/// Puts the records of every file that has ids in the order of the first such file, and refuses ids that
/// repeat or have no partner. Of a test set in markup, which comes first, only the segments with a reference
/// stay.
void pairRecords(std::span<ChosenText> files, std::vector<std::string>& notes);

/// The file in the order of its ids, if they stand in another. Otherwise null.
std::shared_ptr<const TextFile> sortedById(const ChosenText& chosen);

} // namespace loupe
