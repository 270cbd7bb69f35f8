#pragma once

#include "ui/checkpoint/checkpoint_session.h"
#include "ui/widgets/chart.h"

namespace loupe {

/// A dot for every layer, in the tree's order and on a log scale: its size, or how far it moved.
class LayerChart final : public Chart {
    Q_OBJECT

public:
    LayerChart();

    void showScales(const CheckpointSession& session);
    void showChanges(const CheckpointSession& session);
    /// A tensor's place in the checkpoint's list, or -1.
    void mark(int tensor);
    /// Where a tensor's dot is in this widget.
    std::optional<QPoint> dotOf(int tensor) const;

signals:
    void tensorChosen(int tensor);
    void pointedAt(const QString& readout);

private:
    struct Dot {
        int tensor;
        double value;          ///< not finite for a layer with NaN or infinity
        double peak = qQNaN(); ///< its largest magnitude
        bool wasZero = false;  ///< so that its relative change is infinite, though it is sound
    };

    void showDots(const CheckpointSession& session, const QString& measure,
                  const std::function<Dot(int tensor)>& dotFor);
    void draw() override;
    void fit();
    double heightOf(double value) const;
    const Dot* dotNear(const QPointF& pixel) const;

    std::shared_ptr<const OpenedCheckpoints> m_opened;
    QString m_measure;
    std::vector<Dot> m_dots;
    std::pair<double, double> m_range{0.1, 1};
    int m_marked = -1;
};

} // namespace loupe
