#include "ui/widgets/chart.h"

#include "core/image/qt/picture_file.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/view_keys.h"

#include <qcustomplot.h>

#include <QApplication>
#include <QBuffer>
#include <QLocale>
#include <QPageLayout>
#include <QPageSize>
#include <QPaintDevice>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace loupe {
namespace {

QFont chartFont() {
    QFont font = QApplication::font();
    font.setPixelSize(11);
    return font;
}

} // namespace

Chart::Chart(const QString& name) : m_plot(new QCustomPlot) {
    setAccessibleName(name);
    setFocusPolicy(Qt::StrongFocus);
    m_plot->setFocusPolicy(Qt::NoFocus);
    m_plot->setLocale(QLocale::c());
    m_plot->axisRect()->setMinimumMargins({14, 8, 14, 4});
    setLayout(column({m_plot}, 0));
}

void Chart::redraw() {
    m_plot->clearPlottables();
    m_plot->clearItems();
    m_plot->setBackground(theme().panel);
    for (QCPAxis* axis : {m_plot->xAxis, m_plot->yAxis}) {
        axis->setBasePen(Qt::NoPen);
        axis->setTickPen(theme().border);
        axis->setTickLength(0, 3);
        axis->setSubTicks(false);
        axis->setTickLabelColor(theme().muted);
        axis->setTickLabelFont(chartFont());
        axis->setLabelColor(theme().muted);
        axis->setLabelFont(chartFont());
        axis->grid()->setPen(translucent(theme().border, 0.6F));
        axis->grid()->setZeroLinePen(theme().border);
    }
    m_plot->xAxis->grid()->setVisible(false);
    m_plot->legend->setTextColor(theme().muted);
    m_plot->legend->setFont(chartFont());
    m_plot->legend->setBorderPen(Qt::NoPen);
    m_plot->legend->setBrush(Qt::NoBrush);
    draw();
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void Chart::addCaption(const QString& text, const QColor& colour, QPointF at, Qt::Alignment alignment,
                       int line) {
    auto* caption = new QCPItemText(m_plot);
    caption->setText(text);
    caption->setColor(colour);
    caption->setFont(chartFont());
    caption->setPositionAlignment(alignment);
    caption->setPadding({0, 15 * line, 0, alignment.testFlag(Qt::AlignBottom) && at.y() == 0 ? 7 : 0});
    caption->setClipToAxisRect(false);
    caption->position->setType(QCPItemPosition::ptAxisRectRatio);
    caption->position->setCoords(at);
}

void Chart::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange) {
        QMetaObject::invokeMethod(this, &Chart::redraw, Qt::QueuedConnection);
    }
}

std::string Chart::encode(const QString& format) {
    constexpr QSize kSize(900, 360);
    m_plot->legend->setBrush(translucent(theme().panel, 0.85F));
    const bool hadLegend = m_plot->legend->visible();
    m_plot->legend->setVisible(hadLegend || m_exportsLegend);
    const auto restore = qScopeGuard([&] {
        m_plot->legend->setVisible(hadLegend);
        m_plot->replot(); // or clicks would be placed by the export's layout
    });
    if (format == "png") {
        return encodePng(m_plot->toPixmap(kSize.width(), kSize.height(), 2).toImage());
    }
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    const auto paintOn = [&](QPaintDevice& device) {
        QCPPainter painter(&device);
        painter.setMode(QCPPainter::pmVectorized);
        painter.setWindow({{}, kSize});
        m_plot->toPainter(&painter, kSize.width(), kSize.height());
    };
    if (format == "svg") {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setSize(kSize);
        svg.setViewBox(QRect({}, kSize));
        svg.setTitle(accessibleName());
        paintOn(svg);
    } else {
        QPdfWriter pdf(&buffer);
        pdf.setResolution(72);
        pdf.setPageLayout({QPageSize(kSize), QPageLayout::Portrait, {}});
        paintOn(pdf);
    }
    return buffer.data().toStdString();
}

void Chart::keyPressEvent(QKeyEvent* event) {
    if (!copyPictureOn(*event, *m_plot)) {
        QWidget::keyPressEvent(event);
    }
}

} // namespace loupe
