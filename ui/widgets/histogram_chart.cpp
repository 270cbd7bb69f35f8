#include "ui/widgets/histogram_chart.h"

#include "core/base/text.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <fmt/format.h>
#include <qcustomplot.h>

#include <QImage>
#include <QMouseEvent>

#include <cmath>

namespace loupe {

HistogramChart::HistogramChart() : Chart(tr("Histogram")) {
    plot().yAxis->setVisible(false);
    plot().xAxis->setNumberFormat("g");
    plot().xAxis->setNumberPrecision(5);
    plot().setToolTip(tr("Drag to choose the range of the colours. A double click takes it back."));
    plot().setSelectionRectMode(QCP::srmCustom);
    connect(plot().selectionRect(), &QCPSelectionRect::accepted, this, [this] {
        QCPRange range = plot().selectionRect()->range(plot().xAxis);
        range.normalize();
        if (range.size() > 0) {
            emit rangeChosen(range.lower, range.upper);
        }
    });
    connect(&plot(), &QCustomPlot::mouseDoubleClick, this, &HistogramChart::rangeReset);
    connect(&plot(), &QCustomPlot::mouseMove, this,
            [this](const QMouseEvent* event) { readOut(plot().xAxis->pixelToCoord(event->position().x())); });
}

void HistogramChart::showHistogram(const Histogram& histogram, const Statistics& statistics,
                                   const ValueColours& colours) {
    m_histogram = histogram;
    m_statistics = statistics;
    m_colours = colours;
    redraw();
}

void HistogramChart::draw() {
    const auto counted = [](std::int64_t count, const QString& what) {
        return shown(formatCount(count)) + ' ' + what;
    };
    constexpr Qt::Alignment kLeft = Qt::AlignLeft | Qt::AlignTop;
    constexpr Qt::Alignment kRight = Qt::AlignRight | Qt::AlignTop;
    int line = 0;
    if (m_histogram.below > 0) {
        addCaption(
            "← " + counted(m_histogram.below, tr("down to %1").arg(shown(formatNumber(m_statistics.min)))),
            theme().warning, {0, 0}, kLeft);
    }
    if (m_histogram.above > 0) {
        addCaption(counted(m_histogram.above, tr("up to %1").arg(shown(formatNumber(m_statistics.max)))) +
                       " →",
                   theme().warning, {1, 0}, kRight, line++);
    }
    if (m_statistics.nanCount > 0) {
        addCaption(counted(m_statistics.nanCount, "NaN ■"), ValueColours::kNanColour, {1, 0}, kRight, line++);
    }
    if (m_statistics.infCount > 0) {
        addCaption(counted(m_statistics.infCount, tr("infinite ■")), ValueColours::kInfinityColour, {1, 0},
                   kRight, line++);
    }
    // QCustomPlot keeps its old range when given one that it cannot draw.
    const bool drawable =
        !m_histogram.counts.empty() && QCPRange::validRange(m_histogram.low, m_histogram.high);
    plot().xAxis->setVisible(drawable);
    if (!drawable) {
        return;
    }
    auto* bars = new QCPBars(plot().xAxis, plot().yAxis);
    bars->setPen(Qt::NoPen);
    bars->setBrush(translucent(theme().accent, 0.8F));
    bars->setWidth(0.88 * m_histogram.binWidth());
    const auto tallest = static_cast<double>(std::max<std::int64_t>(std::ranges::max(m_histogram.counts), 1));
    for (double bin = 0.5; const std::int64_t count : m_histogram.counts) {
        // A lone value among millions still gets a sliver.
        bars->addData(m_histogram.low + bin++ * m_histogram.binWidth(),
                      count == 0 ? 0 : std::max(static_cast<double>(count) / tallest, 0.02));
    }
    constexpr double kStripDepth = 0.17;
    plot().xAxis->setRange(m_histogram.low, m_histogram.high);
    plot().yAxis->setRange(-kStripDepth, 1);
    plot().selectionRect()->setPen(theme().accent);
    plot().selectionRect()->setBrush(translucent(theme().accent, 0.15F));
    drawColourStrip(kStripDepth);
}

void HistogramChart::drawColourStrip(double depth) {
    QImage strip(512, 1, QImage::Format_RGB32);
    for (int x = 0; x < strip.width(); ++x) {
        const double value = std::lerp(m_histogram.low, m_histogram.high, (x + 0.5) / strip.width());
        strip.setPixel(x, 0, m_colours.at(static_cast<float>(std::clamp(value, -1e38, 1e38))));
    }
    auto* item = new QCPItemPixmap(&plot());
    item->setPixmap(QPixmap::fromImage(strip));
    item->setScaled(true, Qt::IgnoreAspectRatio);
    item->topLeft->setCoords(m_histogram.low, -depth / 4);
    item->bottomRight->setCoords(m_histogram.high, -depth);
}

void HistogramChart::readOut(double value) {
    const double bin = std::floor((value - m_histogram.low) / m_histogram.binWidth());
    if (bin >= 0 && bin < static_cast<double>(m_histogram.counts.size())) {
        const double from = m_histogram.low + bin * m_histogram.binWidth();
        emit pointedAt(shown(fmt::format(
            "{} from {} to {}", formatCount(m_histogram.counts[static_cast<std::size_t>(bin)], "value"),
            formatNumber(from), formatNumber(from + m_histogram.binWidth()))));
    }
}

} // namespace loupe
