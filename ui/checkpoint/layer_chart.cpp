#include "ui/checkpoint/layer_chart.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <qcustomplot.h>

#include <QMouseEvent>
#include <QSharedPointer>

#include <cmath>

namespace loupe {

LayerChart::LayerChart() : Chart(tr("Layers")) {
    QCustomPlot& chart = plot();
    chart.yAxis->setScaleType(QCPAxis::stLogarithmic);
    const auto ticker = QSharedPointer<QCPAxisTickerLog>::create();
    ticker->setTickCount(4);
    chart.yAxis->setTicker(ticker);
    chart.yAxis->setNumberFormat("g");
    chart.xAxis->setVisible(false);
    chart.axisRect()->setMinimumMargins({14, 26, 14, 8});
    chart.axisRect()->setRangeDrag(Qt::Horizontal);
    chart.axisRect()->setRangeZoom(Qt::Horizontal);
    chart.setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    chart.setCursor(Qt::PointingHandCursor);

    const auto pressedAt = std::make_shared<QPointF>();
    connect(&chart, &QCustomPlot::mousePress, this,
            [pressedAt](const QMouseEvent* event) { *pressedAt = event->position(); });
    connect(&chart, &QCustomPlot::mouseRelease, this, [this, pressedAt](const QMouseEvent* event) {
        if (const Dot* dot = dotNear(event->position());
            dot != nullptr && (event->position() - *pressedAt).manhattanLength() < 4) {
            // Queued, because choosing redraws the plot, which is still handling this click.
            QMetaObject::invokeMethod(
                this, [this, tensor = dot->tensor] { emit tensorChosen(tensor); }, Qt::QueuedConnection);
        }
    });
    connect(&chart, &QCustomPlot::mouseDoubleClick, this, &LayerChart::fit);
    connect(&chart, &QCustomPlot::mouseMove, this, [this](const QMouseEvent* event) {
        if (const Dot* dot = dotNear(event->position())) {
            emit pointedAt(shown(m_opened->a().tensors[dot->tensor].name) + "   " +
                           (std::isfinite(dot->value) ? m_measure + ' ' + shown(formatNumber(dot->value))
                            : dot->wasZero            ? tr("was all zero")
                                                      : tr("not finite")));
        }
    });
    connect(chart.xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this,
            [this](const QCPRange& range) {
                plot().xAxis->setRange(range.bounded(-1, static_cast<double>(m_dots.size())));
            });
}

void LayerChart::showScales(const CheckpointSession& session) {
    showDots(session, tr("root mean square"), [&](int tensor) {
        const auto& statistics = session.surveys()[tensor].statistics;
        if (!statistics) {
            return Dot{tensor, -1};
        }
        return Dot{tensor,
                   statistics->finiteCount < statistics->count() ? HUGE_VAL : statistics->rootMeanSquare(),
                   statistics->absMax};
    });
}

void LayerChart::showChanges(const CheckpointSession& session) {
    std::vector<Dot> dots;
    while (dots.size() < session.current()->a().tensors.size()) {
        dots.push_back({static_cast<int>(dots.size()), -1});
    }
    for (const Change& change :
         session.diff() ? std::span(session.diff()->changes) : std::span<const Change>()) {
        if (change.kind == Change::Kind::Changed || change.kind == Change::Kind::Same) {
            dots[change.place].value = change.distance.relativeL2();
            dots[change.place].wasZero =
                change.distance.squaresA == 0 && change.distance.nonFiniteChanges == 0;
        }
    }
    showDots(session, tr("relative L2 change"), [&](int tensor) { return dots[tensor]; });
}

/// A negative value holds the place of a layer that has no dot yet.
void LayerChart::showDots(const CheckpointSession& session, const QString& measure,
                          const std::function<Dot(int)>& dotFor) {
    const bool isNew = std::exchange(m_opened, session.current()) != session.current();
    m_measure = measure;
    m_dots.clear();
    double least = HUGE_VAL;
    double most = 0;
    for (const int tensor : m_opened->layers) {
        const Dot& dot = m_dots.emplace_back(dotFor(tensor));
        for (const double value : {dot.value, dot.peak}) {
            least = value > 0 ? std::min(least, value) : least;
            most = std::isfinite(value) ? std::max(most, value) : most;
        }
    }
    m_range =
        most > 0 ? std::pair(std::max(least, 1e-45) / 3, std::min(most, 1e45) * 3) : std::pair(0.01, 1.0);
    if (m_range.second < 30 * m_range.first) { // so that there is a power of ten to label
        m_range = {m_range.first / 2, m_range.second * 2};
    }
    if (isNew) {
        fit();
    }
    redraw();
}

void LayerChart::mark(int tensor) {
    m_marked = tensor;
    redraw();
}

void LayerChart::fit() {
    plot().xAxis->setRange(-1, static_cast<double>(m_dots.size()));
    plot().replot(QCustomPlot::rpQueuedReplot);
}

/// Zero lies on the floor, and what is not finite on the ceiling.
double LayerChart::heightOf(double value) const {
    return std::isfinite(value) ? std::clamp(value, m_range.first, m_range.second) : m_range.second;
}

void LayerChart::draw() {
    const double size = m_dots.size() > 400 ? 3 : 5;
    const auto addSeries = [this](const QCPScatterStyle& style) {
        QCPGraph* graph = plot().addGraph();
        graph->setLineStyle(QCPGraph::lsNone);
        graph->setPen(Qt::NoPen);
        graph->setScatterStyle(style);
        return graph;
    };
    QCPGraph* peaks =
        addSeries({QCPScatterStyle::ssCircle, QPen(Qt::NoPen), translucent(theme().muted, 0.5F), size - 1});
    QCPGraph* values = addSeries({QCPScatterStyle::ssCircle, QPen(Qt::NoPen), theme().accent, size});
    QCPGraph* broken = addSeries({QCPScatterStyle::ssTriangle, theme().error, theme().error, 8});
    QCPGraph* fromZero = addSeries({QCPScatterStyle::ssTriangle, theme().muted, theme().muted, size + 1});
    for (double place = 0; const Dot& dot : m_dots) {
        if (dot.value >= 0 || std::isnan(dot.value)) {
            QCPGraph* series = std::isfinite(dot.value) ? values : dot.wasZero ? fromZero : broken;
            series->addData(place, heightOf(dot.value));
        }
        if (dot.peak > 0) {
            peaks->addData(place, heightOf(dot.peak));
        }
        if (dot.tensor == m_marked) {
            auto* line = new QCPItemStraightLine(&plot());
            line->setPen(translucent(theme().text, 0.45F));
            line->point1->setCoords(place, m_range.first);
            line->point2->setCoords(place, m_range.second);
        }
        ++place;
    }
    const double margin = std::pow(m_range.second / m_range.first, 0.05);
    plot().yAxis->setRange(m_range.first / margin, m_range.second * margin);
    addCaption(tr("● %1 of each layer").arg(m_measure), theme().accent, {0, -0.02},
               Qt::AlignLeft | Qt::AlignBottom);
    if (!broken->data()->isEmpty()) {
        addCaption(tr("▲ not finite"), theme().error, {1, -0.02}, Qt::AlignRight | Qt::AlignBottom);
    }
    if (!fromZero->data()->isEmpty()) {
        addCaption(tr("▲ was all zero"), theme().muted, {0.6, -0.02}, Qt::AlignHCenter | Qt::AlignBottom);
    }
    if (!peaks->data()->isEmpty()) {
        addCaption(tr("● largest magnitude"), theme().muted, {0.6, -0.02},
                   Qt::AlignHCenter | Qt::AlignBottom);
    }
}

std::optional<QPoint> LayerChart::dotOf(int tensor) const {
    const auto dot = std::ranges::find(m_dots, tensor, &Dot::tensor);
    if (dot == m_dots.end() || dot->value < 0) {
        return std::nullopt;
    }
    return QPointF(plot().xAxis->coordToPixel(static_cast<double>(dot - m_dots.begin())),
                   plot().yAxis->coordToPixel(heightOf(dot->value)))
        .toPoint();
}

const LayerChart::Dot* LayerChart::dotNear(const QPointF& pixel) const {
    const Dot* nearest = nullptr;
    double least = HUGE_VAL;
    for (double place = 0; const Dot& dot : m_dots) {
        const double across = plot().xAxis->coordToPixel(place++) - pixel.x();
        for (const double value : {dot.value, std::isnan(dot.peak) ? dot.value : dot.peak}) {
            if (std::abs(across) < least && (dot.value >= 0 || std::isnan(dot.value))) {
                const double distance =
                    std::hypot(across, (plot().yAxis->coordToPixel(heightOf(value)) - pixel.y()) / 3);
                nearest = distance < least ? &dot : nearest;
                least = std::min(least, distance);
            }
        }
    }
    return nearest;
}

} // namespace loupe
