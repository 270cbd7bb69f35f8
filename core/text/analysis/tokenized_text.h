#pragma once

#include "core/text/tokens/words.h"

#include <algorithm>
#include <cstdint>

namespace loupe {

enum class Side { Candidate, Reference };

/// A 64-bit hash, which stands for an n-gram across segments. Scores do not rest on it.
using NgramKey = std::uint64_t;

struct Ngram {
    NgramKey key = 0;
    std::string text;
};

/// A text as it is scored, with where its tokens lie.
struct TokenizedText {
    struct Token {
        std::size_t begin = 0;
        std::size_t end = 0;
        std::uint64_t hash = 0;
    };

    CodePoints text;
    std::vector<Token> tokens;

    void assign(std::string_view utf8, WordSplitter& splitter);

    std::size_t ngramCount(std::size_t order) const { return std::max(tokens.size() + 1, order) - order; }
    NgramKey keyAt(std::size_t first, std::size_t order) const;
    Ngram ngramAt(std::size_t first, std::size_t order) const;
};

} // namespace loupe
