#pragma once

#include "core/text/compare.h"

namespace loupe {

/// A sentence's n-gram precision and recall in whole per cent. Sentences that share them share a point.
struct PointPlace {
    int precision = 0;
    int recall = 0;

    auto operator<=>(const PointPlace&) const = default;
};

PointPlace placeOf(const Overlap& counts);

struct SentencePoint {
    PointPlace place;
    std::size_t sentences = 0;
    std::size_t first = 0; ///< a segment

    /// Grows slowly with the sentences, from 1.
    double relativeSize() const;
};

std::vector<SentencePoint> sentencePoints(const Comparison& comparison, std::size_t system,
                                          std::size_t order);

/// Sentences whose first reference has from `least` tokens up to, and not including, `limit`.
struct LengthRange {
    std::size_t least = 0;
    std::size_t limit = SIZE_MAX;

    /// "10–19", or "40+".
    std::string label() const;
};

struct LengthGroup {
    LengthRange range;
    std::size_t sentences = 0;
    std::vector<double> scores; ///< by system, with the group as the corpus
};

/// A few ranges of a round width. Those with no sentence are left out.
std::vector<LengthGroup> scoresByLength(const Comparison& comparison, std::size_t measure);

} // namespace loupe
