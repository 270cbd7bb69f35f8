#pragma once

#include "core/protocol/outline.h"

#include <random>

namespace loupe::test {

/// Writes an outline by hand. Every value has the shape [1, 4].
class OutlineWriter {
public:
    Slot input();
    /// With `parameters`, it has a weight of so many, and as many multiply-adds.
    Slot call(const std::string& op, const std::string& module, std::vector<Slot> inputs,
              std::int64_t parameters = 0);
    Slot returns(const std::string& module, Slot value);
    /// A layer, a shortcut around it, and their sum.
    Slot residualBlock(const std::string& name, Slot value, std::int64_t parameters = 16);
    Outline finish(const std::vector<Slot>& outputs);

private:
    Slot newValue();

    Outline m_outline;
};

/// With nested and interleaved modules, repeats, long edges, hubs and shared weights.
Outline randomOutline(std::mt19937& random);

} // namespace loupe::test
