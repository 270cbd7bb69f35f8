#pragma once

#include "core/checkpoint/checkpoint.h"

#include <QString>

#include <vector>

namespace loupe {

/// A checkpoint's tensors grouped by the parts of their names, with totals rolled up.
struct TensorTree {
    struct Node {
        QString label;
        QString path;
        int parent = -1;
        int tensor = -1; ///< its place in the checkpoint's list; -1 for a group
        std::vector<int> children;
        TensorTotals totals;
    };

    static constexpr int kRoot = 0;
    std::vector<Node> nodes; ///< each after its parent
};

/// A group with one child merges with it, so "module.fc.weight" alone is one row. The tensors named in
/// `first` lead, in that order. The rest keep the file's, except that numbered ones count up: safetensors
/// puts layer 10 before layer 2.
TensorTree groupTensors(const std::vector<NamedTensor>& tensors, const std::vector<std::string>& first);

} // namespace loupe
