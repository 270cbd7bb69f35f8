#pragma once

#include "core/tensor/shape.h"

#include <QImage>
#include <QWidget>

namespace loupe {

/// Whether these are kernels over red, green and blue.
bool areColourFilters(const Shape& shape);

/// A first layer's filters as small pictures. Grey is zero, and each is scaled to its own largest weight.
class FilterTiles final : public QWidget {
    Q_OBJECT
public:
    FilterTiles();
    void showFilters(const FloatArray& weights);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<QImage> m_filters;
};

} // namespace loupe
