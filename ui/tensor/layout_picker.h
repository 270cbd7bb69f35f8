#pragma once

#include "core/tensor/plane.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QWidget>

namespace loupe {

/// Chooses the two axes that a tensor is drawn over, and its index in the others.
class LayoutPicker final : public QWidget {
    Q_OBJECT

public:
    LayoutPicker();

    void showLayout(const Shape& shape, const Layout& chosen);

signals:
    void layoutChosen(const loupe::Layout& chosen);

private:
    void listPlanes();
    void addIndexFields();

    Shape m_shape;
    Layout m_chosen;
    QComboBox* m_planes;
    QBoxLayout* m_row;
    QWidget* m_indices = nullptr;
};

} // namespace loupe
