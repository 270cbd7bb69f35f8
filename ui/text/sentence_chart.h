#pragma once

#include "core/text/analysis/chart_data.h"
#include "ui/widgets/clickable_chart.h"

namespace loupe {

/// Precision against recall, with a point for each sentence.
class SentenceChart final : public ClickableChart {
    Q_OBJECT

public:
    SentenceChart();

    void showPoints(const QString& title, std::vector<SentencePoint> points, std::size_t system);
    /// Rings the sentence on show.
    void markPlace(std::optional<PointPlace> place);

    const std::vector<SentencePoint>& points() const { return m_points; }
    QRectF boundsOf(std::size_t mark) const override;

protected:
    void draw() override;
    std::size_t markCount() const override { return m_points.size(); }
    QString readoutOf(std::size_t mark) const override;

private:
    double diameterOf(const SentencePoint& point) const;

    std::vector<SentencePoint> m_points;
    std::size_t m_system = 0;
    std::optional<PointPlace> m_marked;
};

} // namespace loupe
