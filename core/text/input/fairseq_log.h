#pragma once

#include "core/text/input/text_file.h"

namespace loupe {

bool isFairseqLog(std::string_view text);

/// What fairseq-generate prints, in the order of its ids: S is the source, T the reference, and the first D
/// the candidate, or without any the first H.
void readFairseqLog(std::string_view text, TextFile& file, const Progress& progress);

} // namespace loupe
