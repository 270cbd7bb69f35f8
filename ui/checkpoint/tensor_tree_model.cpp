#include "ui/checkpoint/tensor_tree_model.h"

#include "core/base/text.h"
#include "ui/widgets/bar_delegate.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QRegularExpression>

#include <algorithm>
#include <cstring>

namespace loupe {
namespace {

int alignmentOf(int column) {
    return Qt::AlignVCenter | (column >= TensorTreeModel::Elements ? Qt::AlignRight : Qt::AlignLeft);
}

} // namespace

void TensorTreeModel::setCheckpoint(std::shared_ptr<const Checkpoint> checkpoint, TensorTree tree) {
    beginResetModel();
    m_checkpoint = std::move(checkpoint);
    m_tree = std::move(tree);
    arrange();
    endResetModel();
}

void TensorTreeModel::setFilter(const QString& pattern) {
    beginResetModel();
    m_pattern = pattern;
    arrange();
    endResetModel();
}

void TensorTreeModel::sort(int column, Qt::SortOrder order) {
    emit layoutAboutToBeChanged();
    m_sortColumn = column;
    m_sortOrder = order;
    arrange();
    for (const QModelIndex& before : persistentIndexList()) {
        changePersistentIndex(before, indexOf(nodeAt(before), before.column()));
    }
    emit layoutChanged();
}

void TensorTreeModel::arrange() {
    const QRegularExpression filter(m_pattern, QRegularExpression::CaseInsensitiveOption);
    m_shownChildren.assign(std::max<std::size_t>(m_tree.nodes.size(), 1), {});
    m_rows.assign(m_tree.nodes.size(), -1);
    m_shownCount = 0;
    for (int node = static_cast<int>(m_tree.nodes.size()) - 1; node >= 0; --node) { // children first
        std::vector<int>& children = m_shownChildren[node];
        for (const int child : m_tree.nodes[node].children) {
            const TensorTree::Node& row = m_tree.nodes[child];
            const bool matches =
                row.tensor >= 0 && (m_pattern.isEmpty() || filter.match(row.path).hasMatch());
            m_shownCount += matches ? 1 : 0;
            if (matches || !m_shownChildren[child].empty()) {
                children.push_back(child);
            }
        }
        if (m_sortColumn >= 0) {
            std::ranges::stable_sort(children, [this](int a, int b) {
                return m_sortOrder == Qt::AscendingOrder ? isBefore(a, b) : isBefore(b, a);
            });
        }
        for (int row = 0; row < std::ssize(children); ++row) {
            m_rows[children[row]] = row;
        }
    }
}

bool TensorTreeModel::isBefore(int a, int b) const {
    const TensorTree::Node& left = m_tree.nodes[a];
    const TensorTree::Node& right = m_tree.nodes[b];
    const auto tensorOf = [this](const TensorTree::Node& node) -> const StoredTensor& {
        static const StoredTensor kNone{.storedType = " "};
        return node.tensor < 0 ? kNone : *m_checkpoint->tensors[node.tensor].tensor;
    };
    switch (m_sortColumn) {
    case Name:
        return strverscmp(qUtf8Printable(left.label), qUtf8Printable(right.label)) < 0;
    case Type:
        return tensorOf(left).typeName() < tensorOf(right).typeName();
    case Dimensions:
        return tensorOf(left).shape < tensorOf(right).shape;
    case Elements:
        return left.totals.elements < right.totals.elements;
    default:
        return left.totals.bytes < right.totals.bytes;
    }
}

std::vector<NamedTensor> TensorTreeModel::shownTensors() const {
    std::vector<NamedTensor> tensors;
    for (std::size_t node = 0; node < m_tree.nodes.size(); ++node) {
        if (m_tree.nodes[node].tensor >= 0 && m_rows[node] >= 0) {
            tensors.push_back(m_checkpoint->tensors[m_tree.nodes[node].tensor]);
        }
    }
    return tensors;
}

int TensorTreeModel::nodeAt(const QModelIndex& index) {
    return index.isValid() ? static_cast<int>(index.internalId()) : TensorTree::kRoot;
}

QModelIndex TensorTreeModel::indexOf(int node, int column) const {
    return node <= TensorTree::kRoot || m_rows[node] < 0 ? QModelIndex()
                                                         : createIndex(m_rows[node], column, node);
}

QModelIndex TensorTreeModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, m_shownChildren[nodeAt(parent)][row])
                                         : QModelIndex();
}

QModelIndex TensorTreeModel::parent(const QModelIndex& child) const {
    return child.isValid() ? indexOf(m_tree.nodes[nodeAt(child)].parent) : QModelIndex();
}

int TensorTreeModel::rowCount(const QModelIndex& parent) const {
    return parent.column() > 0 ? 0 : static_cast<int>(m_shownChildren[nodeAt(parent)].size());
}

QString TensorTreeModel::text(int node, int column) const {
    const TensorTree::Node& row = m_tree.nodes[node];
    const StoredTensor* tensor = row.tensor < 0 ? nullptr : m_checkpoint->tensors[row.tensor].tensor.get();
    switch (column) {
    case Name:
        return row.label.isEmpty() ? tr("(unnamed)") : row.label;
    case Type:
        return tensor != nullptr ? shown(tensor->typeName()) : QString();
    case Dimensions:
        return tensor != nullptr ? shown(formatShape(tensor->shape)) : QString();
    case Elements:
        return shown(formatCount(row.totals.elements));
    default:
        return shown(formatBytes(row.totals.bytes));
    }
}

QVariant TensorTreeModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const TensorTree::Node& row = m_tree.nodes[nodeAt(index)];
    switch (role) {
    case Qt::DisplayRole:
        return text(nodeAt(index), index.column());
    case kPathRole:
        return row.path;
    case Qt::ToolTipRole:
        return index.column() == Name ? plainToolTip(row.path) : QVariant();
    case Qt::FontRole:
        return index.column() == Name ? QVariant() : monoFont();
    case Qt::ForegroundRole:
        return index.column() == Type ? theme().muted : QVariant();
    case Qt::TextAlignmentRole:
        return alignmentOf(index.column());
    case BarDelegate::kShareRole:
        return static_cast<double>(row.totals.bytes) /
               std::max<std::int64_t>(m_tree.nodes.front().totals.bytes, 1);
    default:
        return {};
    }
}

QVariant TensorTreeModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Horizontal && role == Qt::DisplayRole) {
        return QStringList{tr("Name"), tr("Type"), tr("Shape"), tr("Elements"), tr("Size")}.value(section);
    }
    return role == Qt::TextAlignmentRole ? alignmentOf(section) : QVariant();
}

} // namespace loupe
