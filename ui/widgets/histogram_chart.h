#pragma once

#include "core/image/qt/value_colours.h"
#include "ui/widgets/chart.h"

namespace loupe {

/// A tensor's distribution over its colour scale. Dragging across it chooses the colours' range.
class HistogramChart final : public Chart {
    Q_OBJECT

public:
    HistogramChart();

    void showHistogram(const Histogram& histogram, const Statistics& statistics, const ValueColours& colours);

signals:
    void rangeChosen(double low, double high);
    void rangeReset();
    void pointedAt(const QString& readout);

private:
    void draw() override;
    void drawColourStrip(double depth);
    void readOut(double value);

    Histogram m_histogram;
    Statistics m_statistics;
    ValueColours m_colours;
};

} // namespace loupe
