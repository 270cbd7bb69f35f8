#include "ui/history/ridge_chart.h"

#include "core/image/qt/blended.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <qcustomplot.h>

#include <numeric>

namespace loupe {
namespace {

/// Densities in bins that all the steps share, and that are few enough for a small tensor.
std::vector<double> sharesIn(const Histogram& histogram, const QCPRange& range, std::size_t bins) {
    std::vector<double> shares(bins);
    const auto total = static_cast<double>(std::reduce(histogram.counts.begin(), histogram.counts.end()));
    const double width = range.size() / static_cast<double>(bins);
    for (std::size_t own = 0; own < histogram.counts.size(); ++own) {
        const double from =
            (histogram.low + histogram.binWidth() * static_cast<double>(own) - range.lower) / width;
        const double length = std::max(histogram.binWidth() / width, 1e-9);
        const auto first = static_cast<std::size_t>(std::clamp(from, 0.0, static_cast<double>(bins - 1)));
        for (std::size_t bin = first; bin < bins && static_cast<double>(bin) < from + length; ++bin) {
            const double overlap = std::min(from + length, static_cast<double>(bin + 1)) -
                                   std::max(from, static_cast<double>(bin));
            shares[bin] +=
                static_cast<double>(histogram.counts[own]) / total * std::max(0.0, overlap) / length;
        }
    }
    return shares;
}

} // namespace

RidgeChart::RidgeChart() : Chart(tr("Histograms over time")) {
    plot().xAxis->setNumberFormat("g");
    plot().xAxis->setNumberPrecision(3);
    plot().xAxis->ticker()->setTickCount(4);
}

void RidgeChart::showHistograms(std::vector<StepHistogram> histograms) {
    m_histograms = std::move(histograms);
    redraw();
}

void RidgeChart::markStep(std::int64_t step) {
    m_step = step;
    redraw();
}

void RidgeChart::draw() {
    constexpr double kRidgeHeight = 2.4; // in rows
    std::optional<QCPRange> values;
    std::int64_t valueCount = 0;
    for (const auto& [step, histogram] : m_histograms) {
        if (!histogram.counts.empty() && histogram.high - histogram.low < 1e100) {
            const QCPRange own(histogram.low, histogram.high);
            values = values ? values->expanded(own) : own;
            valueCount = std::reduce(histogram.counts.begin(), histogram.counts.end());
        }
    }
    QCPRange range = values.value_or(QCPRange(-1, 1));
    const double margin = std::max({0.04 * range.size(), 1e-6 * std::abs(range.upper), 1e-30});
    range = {range.lower - margin, range.upper + margin};
    const auto bins = static_cast<std::size_t>(std::clamp(1.5 * std::sqrt(valueCount), 10.0, 80.0));
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (double floor = 0; const auto& [step, histogram] : m_histograms) {
        ticker->addTick(--floor, shown(formatCount(step)));
        const std::vector<double> shares = sharesIn(histogram, range, bins);
        const double scale = kRidgeHeight / std::max(std::ranges::max(shares), 1e-9);
        auto* ridge = new QCPCurve(plot().xAxis, plot().yAxis);
        ridge->addData(range.lower, floor);
        for (double bin = 0.5; const double share : shares) {
            ridge->addData(range.lower + range.size() * bin++ / static_cast<double>(bins),
                           floor + share * scale);
        }
        ridge->addData(range.upper, floor);
        ridge->setPen(step == m_step ? QPen(theme().text, 1.6)
                                     : QPen(histogram.counts.empty() ? theme().error : theme().accent, 1));
        ridge->setBrush(
            translucent(blended(theme().panel, theme().accent, step == m_step ? 0.6F : 0.18F), 0.85F));
    }
    plot().yAxis->setTicker(ticker);
    plot().yAxis->grid()->setVisible(false);
    plot().xAxis->setRange(range);
    plot().xAxis->setTickLabels(values.has_value());
    plot().yAxis->setRange(-static_cast<double>(m_histograms.size()) - 0.2, kRidgeHeight - 0.8);
}

} // namespace loupe
