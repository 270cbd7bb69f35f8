#pragma once

#include "core/text/input/corpus.h"

namespace loupe {

/// Where the lines of several files each open with the same ids, such as spk1-0042, as Kaldi's transcripts
/// do, makes a column of the ids and one of the texts.
void takeUtteranceIdsApart(std::span<ChosenText> files, std::vector<std::string>& notes);

} // namespace loupe
