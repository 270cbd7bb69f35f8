#pragma once

#include "core/text/analysis/tokenized_text.h"

namespace loupe {

/// One side of a pair of texts, with each of its n-grams matched or not.
struct MarkedText : TokenizedText {
    /// Text that is shown one way.
    struct Run {
        enum Kind { Plain, Matched, Unmatched };
        std::size_t begin = 0;
        std::size_t end = 0;
        Kind kind = Plain;
    };

    std::size_t order = 1;
    /// For the n-gram that begins at each token, where the one that it matches begins on the other side.
    std::vector<std::optional<std::size_t>> partners;

    /// The n-gram to show for a token: a matched one that covers it, if there is any.
    std::optional<std::size_t> ngramOver(std::size_t token) const;
    /// They cover the text up to the end of the first `mostTokens`. A token is matched if any matched n-gram
    /// covers it, and a space if one spans it.
    std::vector<Run> runs(std::size_t mostTokens) const;
};

struct MarkedPair {
    MarkedText candidate;
    MarkedText reference;

    const MarkedText& of(Side side) const { return side == Side::Candidate ? candidate : reference; }
};

/// As many n-grams are paired as the clipped count says. Of several copies, one in a longer match comes
/// first.
MarkedPair markNgrams(std::string_view candidate, std::string_view reference, std::size_t order,
                      const CompareOptions& options);

} // namespace loupe
