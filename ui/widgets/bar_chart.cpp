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
    const auto labels = QSharedPointer<QCPAxisTickerText>::create();
    for (double place = 0; const QString& group : m_groups) {
        labels->addTick(place++, group);
    }
    plot().xAxis->setTicker(labels);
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
