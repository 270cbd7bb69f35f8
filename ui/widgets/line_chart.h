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
    };

    using Chart::Chart;

    void showCurves(const QString& title, const QString& axisTitle, std::vector<Curve> curves);

protected:
    void draw() override;

private:
    QString m_title;
    std::vector<Curve> m_curves;
};

} // namespace loupe
