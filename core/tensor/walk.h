#pragma once

#include "core/tensor/value.h"

#include <functional>
#include <string>
#include <vector>

namespace loupe {

inline constexpr int kMaxNesting = 1000;

using ValueVisitor = std::function<void(const std::string& path, const Value& value)>;

/// Visits every node, depth first and in file order. A container is entered once, however many paths
/// reach it. Keys are joined with "/", or with "." between a module and its parts; the root's path is "".
void walk(const Value& root, const ValueVisitor& visit);

struct NamedTensor {
    std::string name;
    TensorPart tensor;
};

/// Each tensor under every name that reaches it.
std::vector<NamedTensor> listTensors(const Value& root);

} // namespace loupe
