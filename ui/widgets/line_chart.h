#pragma once

#include "ui/widgets/chart.h"

#include <vector>

namespace loupe {

/// Curves over equal steps from 0 to 100%.
class LineChart final : public Chart {
    Q_OBJECT

public:
    struct Curve {
        QString name;
        std::vector<double> values;
        bool isBaseline = false; ///< dashed and muted
        std::size_t colour = 0;  ///< for seriesColour(). Only the first is filled
    };

    explicit LineChart(const QString& name);

    void showCurves(const QString& valueTitle, const QString& stepTitle, std::vector<Curve> curves);

protected:
    void draw() override;

private:
    std::vector<Curve> m_curves;
};

} // namespace loupe
