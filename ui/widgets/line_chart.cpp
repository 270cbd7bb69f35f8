#include "ui/widgets/line_chart.h"

#include "ui/widgets/theme.h"

#include <qcustomplot.h>

#include <QBrush>

#include <algorithm>
#include <vector>

namespace loupe {

LineChart::LineChart(const QString& name) : Chart(name) {
    QCPLegend* legend = plot().legend;
    auto* above = new QCPLayoutGrid;
    plot().plotLayout()->insertRow(0);
    plot().plotLayout()->addElement(0, 0, above);
    above->addElement(0, 0, new QCPLayoutElement(&plot()));
    above->addElement(0, 1, legend);
    above->setColumnStretchFactor(1, 0.001);
    plot().plotLayout()->setRowStretchFactor(0, 0.001);
    plot().plotLayout()->setRowSpacing(0);
    legend->setFillOrder(QCPLegend::foColumnsFirst);
    legend->setIconSize(18, 10);
    legend->setMargins({0, 2, 14, 0});
    legend->setVisible(true);
}

void LineChart::showCurves(const QString& valueTitle, const QString& stepTitle, std::vector<Curve> curves) {
    m_curves = std::move(curves);
    plot().yAxis->setLabel(valueTitle);
    plot().xAxis->setLabel(stepTitle);
    redraw();
}

void LineChart::draw() {
    double highest = 0;
    double lowest = 0;
    for (const Curve& curve : m_curves) {
        const QColor colour = curve.isBaseline ? theme().muted : seriesColour(curve.colour);
        QCPGraph* graph = plot().addGraph();
        graph->setName(curve.name);
        graph->setPen(
            QPen(colour, curve.isBaseline ? 1.2 : 2, curve.isBaseline ? Qt::DashLine : Qt::SolidLine));
        graph->setBrush(curve.isBaseline || curve.colour > 0 ? QBrush() : translucent(colour, 0.12F));
        for (double step = 0; const double value : curve.values) {
            graph->addData(100 * step++ / static_cast<double>(curve.values.size() - 1), value);
            highest = std::max(highest, value);
            lowest = std::min(lowest, value);
        }
    }
    plot().xAxis->setRange(0, 100);
    plot().yAxis->ticker()->setTickCount(4);
    plot().yAxis->setRange(1.06 * lowest, highest > lowest ? 1.06 * highest : 1);
}

} // namespace loupe
