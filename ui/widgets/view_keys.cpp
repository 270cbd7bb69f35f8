#include "ui/widgets/view_keys.h"

#include "ui/widgets/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QKeySequence>
#include <QPainter>
#include <QWidget>

namespace loupe {

int zoomStepsOf(const QKeyEvent& event) {
    if (event.key() == Qt::Key_Minus) {
        return -1;
    }
    return event.key() == Qt::Key_Plus || event.key() == Qt::Key_Equal ? 1 : 0;
}

std::optional<Cell> arrowStepOf(const QKeyEvent& event, std::int64_t withShift) {
    const std::int64_t length = event.modifiers().testFlag(Qt::ShiftModifier) ? withShift : 1;
    switch (event.key()) {
    case Qt::Key_Left:
        return Cell{0, -length};
    case Qt::Key_Right:
        return Cell{0, length};
    case Qt::Key_Up:
        return Cell{-length, 0};
    case Qt::Key_Down:
        return Cell{length, 0};
    default:
        return std::nullopt;
    }
}

bool copyPictureOn(const QKeyEvent& event, QWidget& view) {
    if (event.matches(QKeySequence::Copy)) {
        QApplication::clipboard()->setImage(view.grab().toImage());
    }
    return event.matches(QKeySequence::Copy);
}

void paintFocusFrame(QPainter& painter, const QWidget& view) {
    if (view.hasFocus() && view.window()->testAttribute(Qt::WA_KeyboardFocusChange)) {
        painter.setPen(theme().accent);
        painter.drawRect(view.rect().adjusted(0, 0, -1, -1));
    }
}

} // namespace loupe
