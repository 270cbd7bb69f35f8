#pragma once

#include "core/language/generator.h"
#include "core/language/models/decoder.h"

namespace loupe {

/// Beam search as transformers does it, of which greedy search is the case of one beam. No prompt may be
/// empty. The results have no text yet.
std::vector<Generated> searchBeams(const Decoder& decoder, TokenRows prompts,
                                   const GenerationOptions& options, const StoppingRules& rules,
                                   const Progress& progress);

} // namespace loupe
