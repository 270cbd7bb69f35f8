#include "ui/checkpoint/tensor_tree_view.h"

#include "core/base/csv.h"
#include "ui/checkpoint/tensor_tree_model.h"
#include "ui/widgets/bar_delegate.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>

namespace loupe {

TensorTreeView::TensorTreeView(TensorTreeModel& model) {
    setAccessibleName(tr("Tensors"));
    setModel(&model);
    setUniformRowHeights(true);
    setIndentation(16);
    setTextElideMode(Qt::ElideMiddle);
    setSelectionMode(ExtendedSelection);
    setItemDelegateForColumn(TensorTreeModel::Size, new BarDelegate(this));

    header()->setSortIndicator(-1, Qt::AscendingOrder);
    header()->setSortIndicatorClearable(true);
    setSortingEnabled(true);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(TensorTreeModel::Name, QHeaderView::Stretch);
    setColumnWidth(TensorTreeModel::Type, 120);
    setColumnWidth(TensorTreeModel::Dimensions, 190);
    setColumnWidth(TensorTreeModel::Elements, 130);
    setColumnWidth(TensorTreeModel::Size, 160);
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
