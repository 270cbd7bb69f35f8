#pragma once

#include "ui/widgets/clickable_chart.h"

#include <vector>

namespace loupe {

/// Groups of bars. Mark g × series + s is series s in group g.
class BarChart final : public ClickableChart {
    Q_OBJECT

public:
    struct Series {
        QString name;
        std::size_t colour = 0; ///< for seriesColour()
        bool hollow = false;
        std::vector<double> values; ///< by group
        QStringList readouts;
    };

    using ClickableChart::ClickableChart;

    void showBars(const QString& title, const QString& axisTitle, const QStringList& groups,
                  std::vector<Series> series);
    QRectF boundsOf(std::size_t mark) const override;

protected:
    void resizeEvent(QResizeEvent* event) override;
    void draw() override;
    std::size_t markCount() const override { return m_groups.size() * m_series.size(); }
    QString readoutOf(std::size_t mark) const override;

private:
    void labelGroups();
    double slotWidth() const;
    double centreOf(std::size_t group, std::size_t series) const;

    QStringList m_groups;
    std::vector<Series> m_series;
};

} // namespace loupe
