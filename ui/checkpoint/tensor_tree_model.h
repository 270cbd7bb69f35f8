#pragma once

#include "ui/checkpoint/tensor_tree.h"

#include <QAbstractItemModel>

namespace loupe {

/// Filters and sorts by itself: a proxy model takes seconds over 100,000 rows.
class TensorTreeModel final : public QAbstractItemModel {
    Q_OBJECT
public:
    enum Column { Name, Type, Dimensions, Elements, Size, ColumnCount };
    static constexpr int kPathRole = Qt::UserRole;

    using QAbstractItemModel::QAbstractItemModel;

    void setCheckpoint(std::shared_ptr<const Checkpoint> checkpoint, TensorTree tree);
    /// Keeps the tensors whose whole name matches, and the groups above them.
    void setFilter(const QString& pattern);
    std::vector<NamedTensor> shownTensors() const;
    int shownCount() const { return m_shownCount; }

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& /*parent*/ = {}) const override { return ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    /// A column of -1 restores the file's order.
    void sort(int column, Qt::SortOrder order) override;

private:
    static int nodeAt(const QModelIndex& index);
    QModelIndex indexOf(int node, int column = 0) const;
    QString text(int node, int column) const;
    bool isBefore(int a, int b) const;
    void arrange();

    std::shared_ptr<const Checkpoint> m_checkpoint;
    TensorTree m_tree;
    QString m_pattern;
    int m_sortColumn = -1;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
    std::vector<std::vector<int>> m_shownChildren{1};
    std::vector<int> m_rows; ///< each node's row under its parent; -1 if it is filtered out
    int m_shownCount = 0;
};

} // namespace loupe
