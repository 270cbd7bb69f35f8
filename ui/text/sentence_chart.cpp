#include "ui/text/sentence_chart.h"

#include "core/base/text.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <qcustomplot.h>

#include <QSharedPointer>

#include <map>

namespace loupe {
namespace {

constexpr std::size_t kCrowdedPoints = 200;

} // namespace

SentenceChart::SentenceChart() : ClickableChart(tr("Precision against recall")) {
    for (QCPAxis* axis : {plot().xAxis, plot().yAxis}) {
        const auto ticker = QSharedPointer<QCPAxisTickerFixed>::create();
        ticker->setTickStep(25);
        axis->setTicker(ticker);
        axis->setRange(-8, 108);
    }
    plot().xAxis->setLabel(tr("recall, %"));
    plot().yAxis->setLabel(tr("precision, %"));
}

void SentenceChart::showPoints(const QString& title, std::vector<SentencePoint> points, std::size_t system) {
    m_points = std::move(points);
    m_system = system;
    replaceMarks(title);
}

void SentenceChart::markPlace(std::optional<PointPlace> place) {
    if (std::exchange(m_marked, place) != place) {
        redraw();
    }
}

double SentenceChart::diameterOf(const SentencePoint& point) const {
    return std::round((m_points.size() > kCrowdedPoints ? 3.2 : 7) * point.relativeSize());
}

void SentenceChart::draw() {
    const auto addDots = [this](const QCPScatterStyle& style) {
        QCPGraph* graph = plot().addGraph();
        graph->setLineStyle(QCPGraph::lsNone);
        graph->setPen(Qt::NoPen);
        graph->setAdaptiveSampling(false);
        graph->setScatterStyle(style);
        return graph;
    };
    const QColor colour =
        translucent(seriesColour(m_system), m_points.size() > kCrowdedPoints ? 0.45F : 0.7F);
    std::map<double, QCPGraph*> bySize;
    for (const SentencePoint& point : m_points) {
        QCPGraph*& graph = bySize[diameterOf(point)];
        graph = graph != nullptr
                    ? graph
                    : addDots({QCPScatterStyle::ssCircle, QPen(Qt::NoPen), colour, diameterOf(point)});
        graph->addData(point.place.recall, point.place.precision);
    }
    if (m_marked) {
        addDots({QCPScatterStyle::ssCircle, QPen(theme().text, 1.5), Qt::NoBrush, 12})
            ->addData(m_marked->recall, m_marked->precision);
    }
    drawTitle();
}

QRectF SentenceChart::boundsOf(std::size_t mark) const {
    const SentencePoint& point = m_points[mark];
    QRectF bounds(0, 0, diameterOf(point), diameterOf(point));
    bounds.moveCenter(
        {plot().xAxis->coordToPixel(point.place.recall), plot().yAxis->coordToPixel(point.place.precision)});
    return bounds;
}

QString SentenceChart::readoutOf(std::size_t mark) const {
    const SentencePoint& point = m_points[mark];
    return tr("precision %1%   recall %2%   %3")
        .arg(point.place.precision)
        .arg(point.place.recall)
        .arg(shown(formatCount(static_cast<std::int64_t>(point.sentences), "sentence")));
}

} // namespace loupe
