#pragma once

#include "core/text/input/segments.h"

#include <bitset>

namespace loupe {

/// The letter triples at the start of a text, hashed. It tells a translation or a paraphrase of the same
/// sentence from any other text, far quicker than a score does.
class Fingerprint {
public:
    explicit Fingerprint(std::string_view text);

    /// From 0 to 1. Two sentences of one language have about 0.15, and two wordings of one sentence 0.5.
    double likeness(const Fingerprint& other) const;

private:
    std::bitset<4096> m_triples;
    std::size_t m_count = 0;
};

/// Above this, texts say the same.
inline constexpr double kAlike = 0.25;

/// The mean over a sample of the segments that both have, each against the one `offset` further on.
double likenessOf(const Segments& first, const Segments& second, std::size_t offset = 0);

} // namespace loupe
