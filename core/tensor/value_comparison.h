#pragma once

#include "core/tensor/value.h"

#include <map>
#include <string>
#include <utility>

namespace loupe {

/// Compares whole values that are not tensors, however they share nodes or form cycles. Scalars are compared
/// as text, since some formats keep them so.
class ValueComparison {
public:
    bool areAlike(const Value& a, const Value& b, int depth = 0);

    /// For two values that differ, the part of each where they first do.
    std::pair<std::string, std::string> describeFirstDifference(const Value& a, const Value& b);

private:
    std::map<std::pair<const Value*, const Value*>, bool> m_known;
};

} // namespace loupe
