#pragma once

#include "core/text/input/corpus.h"

namespace loupe {

/// The corpus with what generation leaves around an answer taken off its systems' texts: an echoed prompt,
/// reasoning and special tokens. Each system lists what it lost. References stay as they are.
Corpus withoutDebris(const Corpus& corpus);

/// As "|clean:prompt+reasoning". Empty if nothing was taken off.
std::string debrisSignature(const Corpus& corpus);

} // namespace loupe
