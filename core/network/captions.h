#pragma once

#include "core/network/network.h"

namespace loupe {

/// What a box says.
struct Caption {
    std::string title;
    std::string detail;
};

Caption captionOf(const Network& network, int place);

/// "1×64×56×56", with "?" for a size that is not known. Empty without a shape.
std::string shapeLabel(const Shape* shape);
/// To three digits: "9.41 K", "25.6 M", "4.09 G".
std::string shortCount(std::int64_t count);
/// The same, after "≥" where some are not known.
std::string shortMacs(const Counts& counts);

/// The parts whose name, operator, weights or output's shape match, in their order.
std::vector<int> findParts(const Network& network, const std::string& pattern);

} // namespace loupe
