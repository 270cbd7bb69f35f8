#pragma once

#include "core/text/input/corpus.h"
#include "core/text/options.h"

namespace loupe {

/// What a look at the text says about the options.
struct Suitability {
    /// Mostly in a script with no spaces, so that WER would count whole clauses.
    bool isUnspaced = false;
    /// Null if the chosen one will do.
    const Tokenizer* betterTokenizer = nullptr;
    std::vector<std::string> warnings;
};

Suitability judgeSuitability(const Corpus& corpus, const CompareOptions& options);

} // namespace loupe
