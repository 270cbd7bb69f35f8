#pragma once

#include "core/history/history.h"
#include "ui/widgets/chart.h"

#include <QSharedPointer>

class QCPGraphData;
template <class Data>
class QCPDataContainer;

namespace loupe {

/// Logged numbers over the steps, with the checkpoints marked. Dragging pans, the wheel zooms, and a double
/// click or F shows all.
class CurveChart final : public Chart {
    Q_OBJECT
public:
    explicit CurveChart(const QString& name);

    /// A view that has been zoomed stays, if the names are the same.
    void showCurves(const std::shared_ptr<const History>& history, const std::vector<std::string>& names);
    void setLogarithmic(bool isLogarithmic);
    /// Places among the checkpoints.
    void select(std::vector<std::int64_t> checkpoints);
    /// Where a checkpoint's mark is in this widget.
    QPoint markOf(std::size_t checkpoint) const;

    /// Shows the same steps as another that was panned or zoomed.
    void showSteps(double first, double last);

signals:
    void moved(double first, double last);
    void checkpointChosen(std::int64_t checkpoint, bool adds);
    void pointedAt(const QString& readout);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void draw() override;
    void drawMarks();
    void fit();
    void fitValues();
    std::optional<std::int64_t> checkpointNear(double x) const;
    QString readoutAt(double x) const;

    std::shared_ptr<const History> m_history;
    std::vector<std::string> m_names;
    std::vector<QSharedPointer<QCPDataContainer<QCPGraphData>>> m_points;
    std::vector<double> m_marks; ///< of the checkpoints
    std::vector<std::int64_t> m_selected;
    bool m_isFitted = true;
    bool m_isFitting = false;
    QPointF m_pressedAt;
};

} // namespace loupe
