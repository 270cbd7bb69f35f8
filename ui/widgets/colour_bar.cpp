#include "ui/widgets/colour_bar.h"

#include "ui/widgets/theme.h"

#include <QPainter>

#include <algorithm>

namespace loupe {

ColourBar::ColourBar() {
    setFixedHeight(32);
    setAccessibleName(tr("Colour scale"));
}

void ColourBar::setScale(const ColourMap& colours, double bottom, double top, bool clipped) {
    m_colours = &colours;
    m_bottom = bottom;
    m_top = top;
    m_clipped = clipped;
    setAccessibleDescription(tr("From %1 to %2").arg(bottom, 0, 'g', 3).arg(top, 0, 'g', 3));
    setToolTip(clipped
                   ? tr("The scale ends at the 99th percentile, so that a few pixels do not hide the rest.")
                   : QString());
    update();
}

void ColourBar::setLogScale(const ColourMap& colours, double bottom, double top) {
    setScale(colours, bottom, top, false);
    setToolTip(tr("A log scale. Smaller figures share the first colour."));
    m_isLogarithmic = true;
}

void ColourBar::mark(double value) {
    m_marked = value;
    update();
}

void ColourBar::paintEvent(QPaintEvent* /*event*/) {
    constexpr int kStops = 32;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QRectF bar(0.5, 2.5, width() - 1, 10);
    QLinearGradient gradient(bar.topLeft(), bar.topRight());
    for (int stop = 0; stop <= kStops; ++stop) {
        const double share = static_cast<double>(stop) / kStops;
        gradient.setColorAt(share, m_colours->at(share));
    }
    painter.setPen(theme().border);
    painter.setBrush(gradient);
    painter.drawRoundedRect(bar, 3, 3);

    if (!qIsNaN(m_marked) && m_top > m_bottom) {
        const double x = bar.left() + 2 +
                         (bar.width() - 4) * std::clamp((m_marked - m_bottom) / (m_top - m_bottom), 0.0, 1.0);
        painter.setPen(Qt::black);
        painter.setBrush(Qt::white);
        painter.drawRoundedRect(QRectF(x - 2, 0.5, 4, 14), 2, 2);
    }
    painter.setFont(monoFont());
    painter.setPen(theme().muted);
    painter.drawText(rect(), Qt::AlignBottom | Qt::AlignLeft, QString::number(m_bottom, 'g', 3));
    if (width() > 240 && !m_isLogarithmic) {
        painter.drawText(rect(), Qt::AlignBottom | Qt::AlignHCenter,
                         QString::number((m_bottom + m_top) / 2, 'g', 3));
    }
    painter.drawText(rect(), Qt::AlignBottom | Qt::AlignRight,
                     (m_clipped ? "≥ " : "") + QString::number(m_top, 'g', 3));
}

} // namespace loupe
