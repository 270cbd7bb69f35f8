#pragma once

#include <QPainter>
#include <QStyledItemDelegate>

namespace loupe {

/// Draws a thin bar under a cell's text, and perhaps a figure at its right.
class BarDelegate final : public QStyledItemDelegate {
public:
    static constexpr int kShareRole = Qt::UserRole + 100;  ///< the bar's length, from 0 to 1
    static constexpr int kFigureRole = Qt::UserRole + 101; ///< text
    static constexpr int kColourRole = Qt::UserRole + 102; ///< the bar's, in place of the accent

    using QStyledItemDelegate::QStyledItemDelegate;
    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
};

} // namespace loupe
