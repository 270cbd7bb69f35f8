#pragma once

#include "core/tensor/statistics.h"
#include "ui/checkpoint/tensor_tree.h"

namespace loupe {

/// A row of the tree: a tensor, or a group with its floating-point tensors' statistics merged.
struct TensorRow {
    const TensorTree::Node& node;
    const StoredTensor* tensor;
    const std::optional<Statistics>& statistics;
};

struct TensorColumn {
    const char* title;
    const char* key; ///< in CSV
    int width;
    /// Null for a column of text. NaN where a row has no figure.
    double (*figure)(const TensorRow&);
    std::string (*text)(const TensorRow&, double figure);
};

/// In the order of TensorTreeModel::Column.
std::span<const TensorColumn> tensorColumns();

/// A condition on a figure, such as "> 0.1", "<= 2M" or "0".
class NumberFilter {
public:
    /// Nothing if the text is not one.
    static std::optional<NumberFilter> parse(const QString& text);
    bool accepts(double figure) const;

private:
    QString m_relation;
    double m_bound = 0;
};

} // namespace loupe
