#pragma once

#include "core/tagging/tag_set.h"
#include "core/tensor/plane.h"
#include "ui/tagging/tagging_focus.h"
#include "ui/widgets/cell_grid.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFrame>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace loupe {

/// Tags by steps, with the best path and the runner-up. A click pins a tag.
class LatticeView final : public QFrame {
    Q_OBJECT

public:
    explicit LatticeView(TaggingFocus& focus);

    CellGrid& grid() const { return *m_grid; }

private:
    void refresh();
    void chooseRows();
    QString verdict() const;
    GridCell lookOf(Cell place, bool withText, std::pair<float, float> range) const;
    void paintPaths(QPainter& painter, const std::function<QRectF(Cell)>& rectOf) const;

    TaggingFocus& m_focus;
    QComboBox* m_values;
    QCheckBox* m_allTags;
    QPushButton* m_unpin;
    QLabel* m_verdict;
    CellGrid* m_grid;
    std::vector<TagId> m_rows;
};

} // namespace loupe
