#pragma once

#include "core/checkpoint/layer_grid.h"

#include <QFrame>

namespace loupe {

class HeatGrid;

/// How far each module of each layer moved.
class ChangeGrid final : public QFrame {
    Q_OBJECT
public:
    ChangeGrid();

    /// Returns whether the model's layers repeat, so that there is a grid to show.
    bool showDiff(const std::shared_ptr<const Diff>& diff);
    /// A place in the diff's changes, or -1.
    void mark(std::int64_t change);
    std::string picture();

signals:
    void changeChosen(std::size_t change);
    void pointedAt(const QString& readout);

private:
    HeatGrid* m_heat;
    std::shared_ptr<const Diff> m_diff;
    LayerGrid m_grid;
};

} // namespace loupe
