#include "ui/widgets/line_chart.h"

#include "ui/widgets/theme.h"

#include <qcustomplot.h>

#include <QBrush>

#include <algorithm>
#include <vector>

namespace loupe {

void LineChart::showCurves(const QString& title, const QString& axisTitle, std::vector<Curve> curves) {
    m_title = title;
    m_curves = std::move(curves);
    plot().axisRect()->setMinimumMargins({10, 30, 18, 4});
    plot().xAxis->setLabel(axisTitle);
    redraw();
}

void LineChart::draw() {
    double highest = 0;
    double lowest = 0;
    for (double right = 1; const Curve& curve : m_curves) {
        const QColor colour = curve.isBaseline ? theme().muted : theme().accent;
        QCPGraph* graph = plot().addGraph();
        graph->setPen(
            QPen(colour, curve.isBaseline ? 1.2 : 2, curve.isBaseline ? Qt::DashLine : Qt::SolidLine));
        graph->setBrush(curve.isBaseline ? QBrush() : translucent(colour, 0.12F));
        for (double step = 0; const double value : curve.values) {
            graph->addData(100 * step++ / static_cast<double>(curve.values.size() - 1), value);
            highest = std::max(highest, value);
            lowest = std::min(lowest, value);
        }
        addCaption((curve.isBaseline ? "- - " : "— ") + curve.name, colour, {right, -0.07},
                   Qt::AlignRight | Qt::AlignBottom);
        right -= 0.24;
    }
    plot().xAxis->setRange(0, 100);
    plot().yAxis->ticker()->setTickCount(4);
    plot().yAxis->setRange(1.06 * lowest, highest > lowest ? 1.06 * highest : 1);
    addCaption(m_title, theme().text, {0, -0.07}, Qt::AlignLeft | Qt::AlignBottom);
}

} // namespace loupe
