#include "ui/history/curve_chart.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <qcustomplot.h>

namespace loupe {
namespace {

QSharedPointer<QCPGraphDataContainer> pointsOf(const Curve& curve) {
    QVector<QCPGraphData> points;
    points.reserve(std::ssize(curve.steps));
    for (std::size_t place = 0; place < curve.steps.size(); ++place) {
        // NaN leaves a gap. The plot cannot scale what is larger than this.
        points.push_back(
            {curve.steps[place], std::abs(curve.values[place]) < 1e100 ? curve.values[place] : qQNaN()});
    }
    auto container = QSharedPointer<QCPGraphDataContainer>::create();
    container->set(points, true);
    return container;
}

/// Whole steps, as 12k or 1.5M.
class StepTicker final : public QCPAxisTicker {
protected:
    double getTickStep(const QCPRange& range) override {
        return std::max(1.0, std::floor(QCPAxisTicker::getTickStep(range)));
    }

    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                         int /*precision*/) override {
        const auto step = std::llround(tick);
        if (step != 0 && step % 100'000 == 0 && std::abs(step) >= 1'000'000) {
            return QString::number(tick / 1e6) + 'M';
        }
        return step != 0 && step % 1000 == 0 ? QString::number(step / 1000) + 'k' : QString::number(step);
    }
};

} // namespace

CurveChart::CurveChart(const QString& name) : Chart(name) {
    QCustomPlot& chart = plot();
    chart.setMinimumSize(120, 80);
    chart.xAxis->setTicker(QSharedPointer<StepTicker>::create());
    chart.axisRect()->setMinimumMargins({14, 10, 14, 4});
    chart.axisRect()->setRangeDrag(Qt::Horizontal);
    chart.axisRect()->setRangeZoom(Qt::Horizontal);
    chart.setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    setLogarithmic(false);
    connect(&chart, &QCustomPlot::mousePress, this,
            [this](const QMouseEvent* event) { m_pressedAt = event->position(); });
    connect(&chart, &QCustomPlot::mouseRelease, this, [this](const QMouseEvent* event) {
        const auto checkpoint = checkpointNear(event->position().x());
        if (checkpoint && (event->position() - m_pressedAt).manhattanLength() < 4) {
            // Queued, because choosing redraws the plot, which is still handling this click.
            QMetaObject::invokeMethod(
                this,
                [this, place = *checkpoint, adds = event->modifiers().testFlag(Qt::ControlModifier)] {
                    emit checkpointChosen(place, adds);
                },
                Qt::QueuedConnection);
        }
    });
    connect(&chart, &QCustomPlot::mouseDoubleClick, this, &CurveChart::fit);
    connect(&chart, &QCustomPlot::mouseMove, this,
            [this](const QMouseEvent* event) { emit pointedAt(readoutAt(event->position().x())); });
    connect(chart.xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this, [this] {
        m_isFitted = false;
        fitValues();
        if (!m_isFitting) {
            emit moved(plot().xAxis->range().lower, plot().xAxis->range().upper);
        }
    });
}

void CurveChart::showCurves(const std::shared_ptr<const History>& history,
                            const std::vector<std::string>& names) {
    const bool isOther = std::exchange(m_names, names) != names;
    if (isOther || !m_history || m_history->curves != history->curves) {
        m_points.clear();
        for (const std::string& name : names) {
            m_points.push_back(pointsOf(history->curves->at(name)));
        }
    }
    m_history = history;
    m_marks = names.empty() ? std::vector<double>() : history->marksOn(history->curves->at(names.front()));
    redraw();
    if (isOther || m_isFitted) {
        fit();
    }
}

void CurveChart::setLogarithmic(bool isLogarithmic) {
    QCPAxis& axis = *plot().yAxis;
    axis.setScaleType(isLogarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    axis.setNumberFormat("g");
    axis.setNumberPrecision(4);
    fitValues();
    plot().replot(QCustomPlot::rpQueuedReplot);
}

void CurveChart::select(std::vector<std::int64_t> checkpoints) {
    m_selected = std::move(checkpoints);
    redraw();
}

void CurveChart::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_F && event->modifiers() == Qt::NoModifier) {
        fit();
    } else {
        Chart::keyPressEvent(event);
    }
}

void CurveChart::showSteps(double first, double last) {
    const QSignalBlocker quiet(this);
    plot().xAxis->setRange(first, last);
    plot().replot(QCustomPlot::rpQueuedReplot);
}

void CurveChart::fit() {
    const QScopedValueRollback fitting(m_isFitting, true);
    QCPRange steps(HUGE_VAL, HUGE_VAL);
    const auto include = [&](double step) {
        steps = std::isinf(steps.lower) ? QCPRange(step, step) : steps.expanded(step);
    };
    for (const std::string& name : m_names) {
        include(m_history->curves->at(name).steps.front());
        include(m_history->curves->at(name).steps.back());
    }
    std::ranges::for_each(m_marks, include);
    if (!m_names.empty()) {
        const double margin = steps.size() > 0 ? 0.02 * steps.size() : 1;
        plot().xAxis->setRange(steps.lower - margin, steps.upper + margin);
    }
    fitValues();
    m_isFitted = true;
    plot().replot(QCustomPlot::rpQueuedReplot);
}

/// To what is on show, so that zooming in on the tail of a loss shows its shape.
void CurveChart::fitValues() {
    QCPAxis& axis = *plot().yAxis;
    const bool isLogarithmic = axis.scaleType() == QCPAxis::stLogarithmic;
    std::optional<QCPRange> values;
    for (const auto& points : m_points) {
        bool found = false;
        const QCPRange own =
            points->valueRange(found, isLogarithmic ? QCP::sdPositive : QCP::sdBoth, plot().xAxis->range());
        if (found) {
            values = values ? values->expanded(own) : own;
        }
    }
    if (!values) {
        return;
    }
    const bool spansDecades = isLogarithmic && values->upper > 30 * values->lower;
    axis.setTicker(spansDecades ? QSharedPointer<QCPAxisTickerLog>::create()
                                : QSharedPointer<QCPAxisTicker>::create());
    axis.ticker()->setTickCount(4);
    if (isLogarithmic) {
        const double margin = std::max(1.01, std::pow(values->upper / values->lower, 0.06));
        axis.setRange(values->lower / (margin * margin), values->upper * margin);
    } else {
        const double flatMargin = values->upper == 0 ? 1 : 0.1 * std::abs(values->upper);
        const double margin = values->size() > 0 ? 0.06 * values->size() : flatMargin;
        axis.setRange(values->lower - 2 * margin, // with room for the checkpoints' dots
                      values->upper + margin);
    }
}

void CurveChart::draw() {
    constexpr int kMostDots = 40;
    constexpr int kMostThick = 1000; // a wide pen is slow on a dense, noisy line
    for (std::size_t series = 0; series < m_points.size(); ++series) {
        const QColor colour = seriesColour(series);
        const int count = m_points[series]->size();
        QCPGraph* graph = plot().addGraph();
        graph->setData(m_points[series]);
        graph->setPen(QPen(colour, count > kMostThick ? 0 : 1.6));
        graph->setAntialiased(count <= 20 * kMostThick);
        if (count <= kMostDots) {
            graph->setScatterStyle({QCPScatterStyle::ssCircle, QPen(Qt::NoPen), colour, 5});
        }
        addCaption("— " + shown(m_names[series]), colour, {0.96, 0}, Qt::AlignRight | Qt::AlignTop,
                   static_cast<int>(series));
    }
    drawMarks();
}

void CurveChart::drawMarks() {
    if (m_marks.empty()) {
        return;
    }
    const auto& checkpoints = m_history->lineup.checkpoints;
    for (std::int64_t place = 0; place < std::ssize(m_marks); ++place) {
        const bool isSelected = std::ranges::count(m_selected, place) > 0;
        const bool isBad = std::ranges::any_of(m_history->findings, [&](const RunFinding& finding) {
            return finding.isError && finding.step == checkpoints[place].step;
        });
        const QColor usual = isBad ? theme().error : theme().muted;
        const double step = m_marks[place];
        const bool isCurrent = isSelected && place == m_selected.back();
        if (isCurrent || checkpoints.size() <= 30) {
            auto* line = new QCPItemStraightLine(&plot());
            line->setPen(isCurrent ? QPen(translucent(theme().text, 0.6F))
                                   : QPen(translucent(usual, 0.45F), 1, Qt::DotLine));
            line->point1->setCoords(step, 1);
            line->point2->setCoords(step, 2);
        }
        auto* dot = new QCPItemTracer(&plot());
        dot->setStyle(QCPItemTracer::tsCircle);
        dot->setSize(isSelected ? 8 : 5);
        dot->setPen(Qt::NoPen);
        dot->setBrush(isSelected && !isBad ? theme().text : usual);
        dot->position->setTypeY(QCPItemPosition::ptAxisRectRatio);
        dot->position->setCoords(step, 0.97);
    }
}

QPoint CurveChart::markOf(std::size_t checkpoint) const {
    return {qRound(plot().xAxis->coordToPixel(m_marks.at(checkpoint))), plot().axisRect()->bottom() - 4};
}

std::optional<std::int64_t> CurveChart::checkpointNear(double x) const {
    if (m_marks.empty()) {
        return std::nullopt;
    }
    const double step = plot().xAxis->pixelToCoord(x);
    return std::ranges::min_element(m_marks, {}, [&](double mark) { return std::abs(mark - step); }) -
           m_marks.begin();
}

QString CurveChart::readoutAt(double x) const {
    const double step = plot().xAxis->pixelToCoord(x);
    QStringList parts;
    for (const std::string& name : m_names) {
        const Curve& curve = m_history->curves->at(name);
        auto nearest = std::min(std::ranges::lower_bound(curve.steps, step), curve.steps.end() - 1);
        if (nearest != curve.steps.begin() && step - nearest[-1] < *nearest - step) {
            --nearest;
        }
        parts << tr("%1 = %2 at %3")
                     .arg(shown(name), shown(formatNumber(curve.values[nearest - curve.steps.begin()])),
                          shown(formatCount(std::llround(*nearest))));
    }
    return parts.join("   ");
}

} // namespace loupe
