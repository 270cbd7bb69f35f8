#include "ui/checkpoint/tensor_tree_view.h"

#include "core/base/csv.h"
#include "ui/checkpoint/tensor_tree_model.h"
#include "ui/widgets/bar_delegate.h"
#include "ui/widgets/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QSet>

namespace loupe {
namespace {

/// `visit` returns whether to go on below the group.
void forEachGroup(const QAbstractItemModel& model, const QModelIndex& parent,
                  const std::function<bool(const QModelIndex&)>& visit) {
    for (int row = 0; row < model.rowCount(parent); ++row) {
        if (const QModelIndex child = model.index(row, 0, parent); model.hasChildren(child) && visit(child)) {
            forEachGroup(model, child, visit);
        }
    }
}

} // namespace

TensorTreeView::TensorTreeView(TensorTreeModel& model) {
    setAccessibleName(tr("Tensors"));
    setModel(&model);
    setUniformRowHeights(true);
    setIndentation(12);
    setTextElideMode(Qt::ElideMiddle);
    setSelectionMode(ExtendedSelection);
    setItemDelegateForColumn(TensorTreeModel::Size, new BarDelegate(this));

    header()->setSortIndicator(-1, Qt::AscendingOrder);
    header()->setSortIndicatorClearable(true);
    setSortingEnabled(true);
    setHorizontalScrollMode(ScrollPerPixel);
    connect(&model, &QAbstractItemModel::dataChanged, viewport(), qOverload<>(&QWidget::update));
    for (int column = 0; const TensorColumn& each : tensorColumns()) {
        setColumnWidth(column++, each.width);
    }
    connect(&model, &QAbstractItemModel::modelReset, this, [this, &model] {
        constexpr int kWidest = 190;
        const int needed = QFontMetrics(monoFont()).horizontalAdvance(model.longestType() + "  ");
        setColumnWidth(TensorTreeModel::Type,
                       std::max(columnWidth(TensorTreeModel::Type), std::min(needed, kWidest)));
    });
}

QStringList TensorTreeView::expandedPaths() const {
    QStringList paths;
    forEachGroup(*model(), {}, [&](const QModelIndex& group) {
        if (isExpanded(group)) {
            paths << group.data(TensorTreeModel::kPathRole).toString();
        }
        return isExpanded(group);
    });
    return paths;
}

void TensorTreeView::expandPaths(const QStringList& paths) {
    const QSet wanted(paths.begin(), paths.end());
    collapseAll();
    scheduleDelayedItemsLayout(); // or each group would lay the rows out again
    forEachGroup(*model(), {}, [&](const QModelIndex& group) {
        setExpanded(group, wanted.contains(group.data(TensorTreeModel::kPathRole).toString()));
        return isExpanded(group);
    });
}

void TensorTreeView::expandUpTo(int rows) {
    QModelIndexList level{QModelIndex()};
    for (int depth = -1;; ++depth) {
        QModelIndexList below;
        for (const QModelIndex& parent : level) {
            for (int row = 0; row < model()->rowCount(parent) && below.size() <= rows; ++row) {
                below << model()->index(row, 0, parent);
            }
        }
        rows -= static_cast<int>(below.size());
        // A lone group is opened however much it holds.
        if (below.isEmpty() || (rows < 0 && level.size() > 1)) {
            return depth > 0 ? expandToDepth(depth - 1) : collapseAll();
        }
        level = below;
    }
}

void TensorTreeView::keyPressEvent(QKeyEvent* event) {
    if (!event->matches(QKeySequence::Copy)) {
        return QTreeView::keyPressEvent(event);
    }
    std::string text;
    for (const QModelIndex& row : selectionModel()->selectedRows()) {
        CsvRow cells{row.data(TensorTreeModel::kPathRole).toString().toStdString()};
        for (int column = 1; column < model()->columnCount(); ++column) {
            cells.push_back(row.siblingAtColumn(column).data().toString().toStdString());
        }
        text += csvLine(cells, '\t');
    }
    QApplication::clipboard()->setText(QString::fromStdString(text));
}

} // namespace loupe
