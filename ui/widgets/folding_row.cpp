#include "ui/widgets/folding_row.h"

#include "ui/widgets/parts.h"

#include <QEvent>

namespace loupe {

FoldingRow::FoldingRow(QLayout* first, QLayout* second)
    : m_first(first), m_second(second), m_both(row({first, second}, 0)) {
    m_both->setStretch(1, 1);
    setLayout(m_both);
}

QSize FoldingRow::minimumSizeHint() const {
    return {std::max(m_first->minimumSize().width(), m_second->minimumSize().width()),
            m_both->minimumSize().height()};
}

bool FoldingRow::event(QEvent* event) {
    if (event->type() == QEvent::Resize || event->type() == QEvent::LayoutRequest) {
        const bool fits = m_first->minimumSize().width() + m_second->minimumSize().width() <= width();
        m_both->setDirection(fits ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    }
    return QFrame::event(event);
}

} // namespace loupe
