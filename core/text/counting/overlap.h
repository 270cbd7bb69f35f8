#pragma once

#include <cstdint>

namespace loupe {

/// How many things of one kind a candidate and a reference have, and how many they share.
template <class Count>
struct BasicOverlap {
    Count candidate = 0;
    Count reference = 0;
    Count matched = 0;

    double precision() const { return share(matched, candidate); }
    double recall() const { return share(matched, reference); }
    double f() const { return 2 * share(matched, std::uint64_t{candidate} + reference); }

    bool operator==(const BasicOverlap&) const = default;

private:
    static double share(std::uint64_t part, std::uint64_t whole) {
        return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
    }
};

/// In one segment.
using Overlap = BasicOverlap<std::uint32_t>;
/// Summed over segments.
using OverlapSum = BasicOverlap<std::uint64_t>;

} // namespace loupe
