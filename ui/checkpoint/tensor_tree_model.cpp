#include "ui/checkpoint/tensor_tree_model.h"

#include "core/base/csv.h"
#include "ui/widgets/bar_delegate.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QRegularExpression>

#include <cmath>

namespace loupe {
namespace {

int alignmentOf(int column) {
    return Qt::AlignVCenter | (tensorColumns()[column].figure != nullptr ? Qt::AlignRight : Qt::AlignLeft);
}

} // namespace

void TensorTreeModel::setCheckpoint(std::shared_ptr<const OpenedCheckpoints> opened) {
    beginResetModel();
    m_opened = std::move(opened);
    m_surveyed.assign(nodes().size(), {});
    m_nodeOfTensor.resize(m_opened->a().tensors.size());
    std::string longest;
    for (const NamedTensor& named : m_opened->a().tensors) {
        const std::string type = describeType(*named.tensor);
        longest = type.size() > longest.size() ? type : longest;
    }
    m_longestType = shown(longest);
    for (int node = 0; node < std::ssize(nodes()); ++node) {
        if (nodes()[node].tensor >= 0) {
            m_nodeOfTensor[nodes()[node].tensor] = node;
        }
    }
    arrange();
    endResetModel();
}

void TensorTreeModel::addSurveys(const std::vector<std::size_t>& tensors,
                                 const std::vector<TensorSurvey>& surveys) {
    for (const std::size_t tensor : tensors) {
        const auto& [statistics, findings] = surveys[tensor];
        const Health found =
            std::ranges::any_of(findings, &Finding::isError) ? Health::Broken : Health::Unusual;
        // A step counter would swamp the figures of its layer.
        const bool rollsUp = traits(m_opened->a().tensors[tensor].tensor->dtype).kind == DTypeKind::Float;
        for (int node = m_nodeOfTensor[tensor]; node >= 0; node = nodes()[node].parent) {
            Surveyed& surveyed = m_surveyed[node];
            surveyed.health = findings.empty() ? surveyed.health : std::max(surveyed.health, found);
            if (statistics && (rollsUp || nodes()[node].tensor >= 0)) {
                if (!surveyed.statistics) {
                    surveyed.statistics.emplace();
                }
                surveyed.statistics->merge(*statistics);
            }
        }
    }
    if (rowCount() > 0) { // one signal, on which the view repaints all that it shows
        emit dataChanged(index(0, 0), index(0, ColumnCount - 1), {Qt::DisplayRole});
    }
}

void TensorTreeModel::setFilter(const Filter& filter) {
    beginResetModel();
    m_filter = filter;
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
    if (!m_opened) {
        return;
    }
    const QRegularExpression pattern(m_filter.pattern, QRegularExpression::CaseInsensitiveOption);
    const auto passes = [&](int node) {
        if (m_filter.condition) {
            return m_filter.condition->accepts(figure(node, m_filter.column));
        }
        return m_filter.isEmpty() ||
               pattern.match(m_filter.column == Name ? nodes()[node].path : text(node, m_filter.column))
                   .hasMatch();
    };
    m_shownChildren.assign(nodes().size(), {});
    m_rows.assign(nodes().size(), -1);
    m_shownCount = 0;
    for (int node = static_cast<int>(nodes().size()) - 1; node >= 0; --node) { // children first
        std::vector<int>& children = m_shownChildren[node];
        for (const int child : nodes()[node].children) {
            const bool matches = nodes()[child].tensor >= 0 && passes(child);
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
    const auto tensorOf = [this](int node) -> const StoredTensor& {
        static const StoredTensor kNone{.storedType = " "};
        return rowOf(node).tensor != nullptr ? *rowOf(node).tensor : kNone;
    };
    switch (m_sortColumn) {
    case Name:
        return isNaturallyBefore(nodes()[a].label.toStdString(), nodes()[b].label.toStdString());
    case Type:
        return tensorOf(a).typeName() < tensorOf(b).typeName();
    case Dimensions:
        return tensorOf(a).shape < tensorOf(b).shape;
    default:
        return std::fmax(figure(a, m_sortColumn), -HUGE_VAL) <
               std::fmax(figure(b, m_sortColumn), -HUGE_VAL); // blanks first
    }
}

std::string TensorTreeModel::csv() const {
    CsvRow cells;
    std::ranges::transform(tensorColumns(), std::back_inserter(cells), &TensorColumn::key);
    std::string table = csvLine(cells);
    for (const int node : m_nodeOfTensor) {
        for (int column = 0; m_rows[node] >= 0 && column < ColumnCount; ++column) {
            const double number = figure(node, column);
            cells[column] = std::isnan(number) ? tensorColumns()[column].text(rowOf(node), number)
                                               : fmt::format("{}", number);
        }
        table += m_rows[node] >= 0 ? csvLine(cells) : "";
    }
    return table;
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
    return child.isValid() ? indexOf(nodes()[nodeAt(child)].parent) : QModelIndex();
}

int TensorTreeModel::rowCount(const QModelIndex& parent) const {
    return parent.column() > 0 ? 0 : static_cast<int>(m_shownChildren[nodeAt(parent)].size());
}

TensorRow TensorTreeModel::rowOf(int node) const {
    const int tensor = nodes()[node].tensor;
    return {nodes()[node], tensor < 0 ? nullptr : m_opened->a().tensors[tensor].tensor.get(),
            m_surveyed[node].statistics};
}

double TensorTreeModel::figure(int node, int column) const {
    const auto figureOf = tensorColumns()[column].figure;
    return figureOf != nullptr ? figureOf(rowOf(node)) : NAN;
}

QString TensorTreeModel::text(int node, int column) const {
    if (column == Name) {
        return nodes()[node].label.isEmpty() ? tr("(unnamed)") : nodes()[node].label;
    }
    return shown(tensorColumns()[column].text(rowOf(node), figure(node, column)));
}

QVariant TensorTreeModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const int node = nodeAt(index);
    const int column = index.column();
    switch (role) {
    case Qt::DisplayRole:
        return text(node, column);
    case kPathRole:
        return nodes()[node].path;
    case Qt::ToolTipRole:
        return plainToolTip(column == Name ? nodes()[node].path : text(node, column));
    case Qt::DecorationRole:
        return column != Name || m_surveyed[node].health == Health::Fine
                   ? QVariant()
                   : findingIcon(m_surveyed[node].health == Health::Broken);
    case Qt::FontRole:
        return column == Name ? QVariant() : monoFont();
    case Qt::ForegroundRole:
        if (column == NonFinite && figure(node, column) > 0) {
            return theme().error;
        }
        return column == Type ? theme().muted : QVariant();
    case Qt::TextAlignmentRole:
        return alignmentOf(column);
    case BarDelegate::kShareRole:
        return figure(node, Size) / std::max(figure(TensorTree::kRoot, Size), 1.0);
    default:
        return {};
    }
}

QVariant TensorTreeModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= ColumnCount) {
        return {};
    }
    if (role == Qt::DisplayRole) {
        return tensorColumns()[section].title;
    }
    return role == Qt::TextAlignmentRole ? alignmentOf(section) : QVariant();
}

} // namespace loupe
