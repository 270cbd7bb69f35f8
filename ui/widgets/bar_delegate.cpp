#include "ui/widgets/bar_delegate.h"

#include "ui/widgets/theme.h"

#include <QPainter>
#include <QWidget>

#include <algorithm>
#include <utility>

namespace loupe {

void BarDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                        const QModelIndex& index) const {
    QStyleOptionViewItem cell = option;
    initStyleOption(&cell, index);
    const QString text = std::exchange(cell.text, {});
    option.widget->style()->drawControl(QStyle::CE_ItemViewItem, &cell, painter, option.widget);

    painter->save();
    const QVariant share = index.data(kShareRole);
    QRect area = option.rect.adjusted(8, 0, -8, share.isValid() ? -4 : 0);
    if (share.isValid()) {
        const QRectF track(area.left(), area.bottom() - 1, area.width(), 3);
        painter->fillRect(track, translucent(theme().muted, 0.14F));
        painter->fillRect(
            QRectF(track.topLeft(), QSizeF(track.width() * std::clamp(share.toDouble(), 0.0, 1.0), 3)),
            index.data(kColourRole).isValid() ? index.data(kColourRole).value<QColor>() : theme().accent);
    }
    painter->setPen(theme().text);
    if (const QString figure = index.data(kFigureRole).toString(); !figure.isEmpty()) {
        painter->setFont(monoFont());
        painter->drawText(area, Qt::AlignRight | Qt::AlignVCenter, figure);
        area.setRight(area.right() - painter->fontMetrics().horizontalAdvance(figure) - 8);
    }
    painter->setFont(cell.font);
    painter->drawText(area, static_cast<int>(cell.displayAlignment),
                      painter->fontMetrics().elidedText(text, Qt::ElideRight, area.width()));
    painter->restore();
}

} // namespace loupe
