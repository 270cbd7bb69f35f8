#pragma once

#include "ui/checkpoint/checkpoint_session.h"
#include "ui/checkpoint/tensor_columns.h"

#include <QAbstractItemModel>

namespace loupe {

/// Filters and sorts by itself: a proxy model takes seconds over 100,000 rows.
class TensorTreeModel final : public QAbstractItemModel {
    Q_OBJECT

public:
    enum Column {
        Name,
        Type,
        Dimensions,
        Elements,
        Size,
        AbsMax,
        Deviation,
        Mean,
        Zeros,
        NonFinite,
        ColumnCount
    };
    static constexpr int kPathRole = Qt::UserRole;

    /// On one column: a pattern for text, a condition for figures.
    struct Filter {
        int column = Name;
        QString pattern;
        std::optional<NumberFilter> condition;

        bool isEmpty() const { return pattern.isEmpty() && !condition; }
    };

    using QAbstractItemModel::QAbstractItemModel;

    /// The longest text in the column of types.
    const QString& longestType() const { return m_longestType; }

    void setCheckpoint(std::shared_ptr<const OpenedCheckpoints> opened);
    /// Rows keep their order until the next sort or filter.
    void addSurveys(const std::vector<std::size_t>& tensors, const std::vector<TensorSurvey>& surveys);
    /// Keeps the tensors that match, and the groups above them.
    void setFilter(const Filter& filter);
    const Filter& filter() const { return m_filter; }
    bool isArrangedByStatistics() const {
        return m_sortColumn >= AbsMax || (m_filter.column >= AbsMax && !m_filter.isEmpty());
    }

    int shownCount() const { return m_shownCount; }
    /// Of the tensors that pass the filter.
    std::string csv() const;
    /// A tensor's place in the checkpoint's list; -1 for a group.
    int tensorAt(const QModelIndex& index) const {
        return index.isValid() ? nodes()[nodeAt(index)].tensor : -1;
    }
    /// Invalid if it is filtered out.
    QModelIndex indexOfTensor(std::size_t tensor) const { return indexOf(m_nodeOfTensor[tensor]); }

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& /*parent*/ = {}) const override { return ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    /// A column of -1 restores the file's order.
    void sort(int column, Qt::SortOrder order) override;

private:
    enum class Health { Fine, Unusual, Broken };
    struct Surveyed {
        std::optional<Statistics> statistics;
        Health health = Health::Fine;
    };

    const std::vector<TensorTree::Node>& nodes() const { return m_opened->tree.nodes; }
    static int nodeAt(const QModelIndex& index);
    QModelIndex indexOf(int node, int column = 0) const;
    TensorRow rowOf(int node) const;
    double figure(int node, int column) const;
    QString text(int node, int column) const;
    bool isBefore(int a, int b) const;
    void arrange();

    std::shared_ptr<const OpenedCheckpoints> m_opened;
    std::vector<Surveyed> m_surveyed;
    std::vector<int> m_nodeOfTensor;
    QString m_longestType;
    Filter m_filter;
    int m_sortColumn = -1;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
    std::vector<std::vector<int>> m_shownChildren{1};
    std::vector<int> m_rows; ///< each node's row under its parent; -1 if it is filtered out
    int m_shownCount = 0;
};

} // namespace loupe
