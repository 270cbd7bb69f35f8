#pragma once

#include <vector>

namespace loupe {

struct Spot {
    double x = 0;
    double y = 0;

    Spot operator+(const Spot& other) const { return {x + other.x, y + other.y}; }
    bool operator==(const Spot&) const = default;
};

struct Area {
    double left = 0;
    double top = 0;
    double width = 0;
    double height = 0;

    double right() const { return left + width; }
    double bottom() const { return top + height; }
    double middle() const { return left + width / 2; }
};

/// Runs down the page. Between two spots that differ in x it is an S-curve, upright at both ends.
using Route = std::vector<Spot>;

} // namespace loupe
