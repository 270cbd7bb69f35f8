#include "ui/widgets/bar_chart.h"

#include "ui/widgets/theme.h"

#include <qcustomplot.h>

#include <QSharedPointer>

#include <algorithm>
#include <vector>

namespace loupe {
namespace {

constexpr double kBarShareOfSlot = 0.78;

} // namespace

void BarChart::showBars(const QString& title, const QString& axisTitle, const QStringList& groups,
                        std::vector<Series> series) {
    m_groups = groups;
    m_series = std::move(series);
    plot().xAxis->setLabel(axisTitle);
    replaceMarks(title);
}

double BarChart::slotWidth() const {
    return std::min(0.82 / static_cast<double>(m_series.size()), 0.12 * static_cast<double>(m_groups.size()));
}

double BarChart::centreOf(std::size_t group, std::size_t series) const {
    return static_cast<double>(group) +
           (static_cast<double>(series) - static_cast<double>(m_series.size() - 1) / 2) * slotWidth();
}

/// Labels that lack room are shortened, or where that would leave too little of them, slanted.
void BarChart::labelGroups() {
    constexpr int kAxisRoom = 50;
    constexpr int kLeastRoom = 44;
    constexpr int kSlantedRoom = 64;
    constexpr int kSlant = -40;
    const QFontMetrics metrics(plot().xAxis->tickLabelFont());
    const int room = (width() - kAxisRoom) / std::max(1, static_cast<int>(m_groups.size()));
    const bool slants =
        room < kLeastRoom &&
        std::ranges::any_of(
            m_groups, [&](const QString& group) { return metrics.size(0, group).width() > room; });
    const auto labels = QSharedPointer<QCPAxisTickerText>::create();
    for (double place = 0; const QString& group : m_groups) {
        QStringList lines = group.split('\n').mid(0, slants ? 1 : -1);
        lines[0] = metrics.elidedText(lines[0], Qt::ElideRight, slants ? kSlantedRoom : room);
        labels->addTick(place++, lines.join('\n'));
    }
    plot().xAxis->setTicker(labels);
    plot().xAxis->setTickLabelRotation(slants ? kSlant : 0);
}

void BarChart::resizeEvent(QResizeEvent* /*event*/) {
    labelGroups();
    plot().replot(QCustomPlot::rpQueuedReplot);
}

void BarChart::draw() {
    double highest = 0;
    for (std::size_t index = 0; index < m_series.size(); ++index) {
        const Series& series = m_series[index];
        auto* bars = new QCPBars(plot().xAxis, plot().yAxis);
        bars->setName(series.name);
        bars->setWidth(kBarShareOfSlot * slotWidth());
        bars->setPen(seriesColour(series.colour));
        bars->setBrush(translucent(seriesColour(series.colour), series.hollow ? 0.18F : 1));
        for (std::size_t group = 0; group < series.values.size(); ++group) {
            bars->addData(centreOf(group, index), series.values[group]);
            highest = std::max(highest, series.values[group]);
        }
    }
    labelGroups();
    plot().xAxis->setRange(-0.55, static_cast<double>(m_groups.size()) - 0.45);
    plot().yAxis->ticker()->setTickCount(4);
    plot().yAxis->setRange(0, highest > 0 ? 1.06 * highest : 1);
    drawTitle();
    nameSeriesInExports();
}

QRectF BarChart::boundsOf(std::size_t mark) const {
    const std::size_t group = mark / m_series.size();
    const std::size_t series = mark % m_series.size();
    const double half = kBarShareOfSlot * slotWidth() / 2;
    return {
        QPointF(plot().xAxis->coordToPixel(centreOf(group, series) - half),
                plot().yAxis->coordToPixel(m_series[series].values[group])),
        QPointF(plot().xAxis->coordToPixel(centreOf(group, series) + half), plot().yAxis->coordToPixel(0))};
}

QString BarChart::readoutOf(std::size_t mark) const {
    return m_series[mark % m_series.size()].readouts.value(static_cast<qsizetype>(mark / m_series.size()));
}

} // namespace loupe
