#include "ui/tensor/layout_picker.h"

#include "ui/widgets/parts.h"

#include <QSpinBox>

namespace loupe {
namespace {

constexpr int kTiles = -1;

int planeCode(const Layout& layout) {
    return layout.tiled ? kTiles : static_cast<int>(layout.rowAxis * kMaxRank + layout.columnAxis);
}

} // namespace

LayoutPicker::LayoutPicker() : m_planes(makeComboBox(tr("Axes"))), m_row(row({m_planes})) {
    m_planes->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    setLayout(row({m_row, Stretch{}}));
    connect(m_planes, &QComboBox::activated, this, [this] {
        const int code = m_planes->currentData().toInt();
        emit layoutChosen(code == kTiles ? Layout{.tiled = true, .fixed = m_chosen.fixed}
                                         : Layout{false, code / kMaxRank, code % kMaxRank, m_chosen.fixed});
    });
}

void LayoutPicker::showLayout(const Shape& shape, const Layout& chosen) {
    if (m_indices != nullptr && shape == m_shape && chosen == m_chosen) {
        return; // the user is stepping a field, which must keep its focus
    }
    m_shape = shape;
    m_chosen = chosen;
    listPlanes();
    if (m_indices != nullptr) {
        m_indices->setParent(nullptr);
        m_indices->deleteLater();
    }
    m_row->addWidget(m_indices = framed(row({}, 6)));
    addIndexFields();
}

void LayoutPicker::listPlanes() {
    m_planes->clear();
    if (hasTiles(m_shape)) {
        m_planes->addItem(tr("As tiles"), kTiles);
    }
    for (std::size_t rows = 0; rows < m_shape.size(); ++rows) {
        for (std::size_t columns = 0; columns < m_shape.size(); ++columns) {
            const int code = planeCode({false, rows, columns});
            if (rows != columns &&
                (std::min(m_shape[rows], m_shape[columns]) > 1 || code == planeCode(m_chosen))) {
                m_planes->addItem(tr("Axes %1 × %2  (%3 × %4)")
                                      .arg(rows)
                                      .arg(columns)
                                      .arg(m_shape[rows])
                                      .arg(m_shape[columns]),
                                  code);
            }
        }
    }
    m_planes->setCurrentIndex(m_planes->findData(planeCode(m_chosen)));
    m_planes->setVisible(m_planes->count() > 0);
}

void LayoutPicker::addIndexFields() {
    for (std::size_t axis = 0; axis < m_shape.size(); ++axis) {
        if (m_chosen.tiled || axis == m_chosen.rowAxis || axis == m_chosen.columnAxis || m_shape[axis] == 1) {
            continue;
        }
        auto* field = new QSpinBox;
        field->setAccessibleName(tr("Index in axis %1").arg(axis));
        field->setRange(0, static_cast<int>(std::min<std::int64_t>(m_shape[axis] - 1, INT_MAX)));
        field->setValue(static_cast<int>(m_chosen.fixed[axis]));
        field->setToolTip(tr("From 0 to %1. The wheel and the arrow keys step it.").arg(field->maximum()));
        field->setButtonSymbols(QSpinBox::NoButtons);
        field->setKeyboardTracking(false);
        m_indices->layout()->addWidget(makeLabel(tr("axis %1 at").arg(axis), "muted"));
        m_indices->layout()->addWidget(field);
        connect(field, &QSpinBox::valueChanged, this, [this, axis](int index) {
            m_chosen.fixed[axis] = index;
            emit layoutChosen(m_chosen);
        });
    }
}

} // namespace loupe
