#pragma once

#include "core/history/distributions.h"
#include "ui/widgets/chart.h"

namespace loupe {

/// One tensor's histograms, one behind the other, with the latest in front.
class RidgeChart final : public Chart {
    Q_OBJECT
public:
    RidgeChart();

    void showHistograms(std::vector<StepHistogram> histograms);
    void markStep(std::int64_t step);
    std::size_t count() const { return m_histograms.size(); }

private:
    void draw() override;

    std::vector<StepHistogram> m_histograms;
    std::int64_t m_step = 0;
};

} // namespace loupe
