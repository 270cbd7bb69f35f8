#include "core/image/qt/overlay.h"

#include "core/image/qt/picture_file.h"

#include <QPainter>

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

constexpr int kSmallestOverlay = 448;

PixelSize enlarged(PixelSize size) {
    const int longer = std::max(size.width, size.height);
    const int factor = (kSmallestOverlay + longer - 1) / longer;
    return {size.width * factor, size.height * factor};
}

struct Between {
    int below;
    int above;
    float share;
};

Between cellsAround(int pixel, int pixels, int cells) {
    const float position = std::clamp((pixel + 0.5F) * cells / pixels - 0.5F, 0.0F, cells - 1.0F);
    const int below = static_cast<int>(position);
    return {below, std::min(below + 1, cells - 1), position - below};
}

} // namespace

QImage colourHeat(const Heat& heat, PixelSize input, const ColourMap& colours) {
    return colourHeatAtSize(heat, heat.size == input ? input : enlarged(input), colours);
}

QImage colourHeatAtSize(const Heat& heat, PixelSize size, const ColourMap& colours) {
    QImage image(size.width, size.height, QImage::Format_RGB32);
    std::vector<Between> columns;
    for (int x = 0; x < size.width; ++x) {
        columns.push_back(cellsAround(x, size.width, heat.size.width));
    }
    const double range = heat.top > heat.bottom ? heat.top - heat.bottom : INFINITY;
    std::vector<float> shares(heat.size.width); // of the range, for one row of pixels
    for (int y = 0; y < size.height; ++y) {
        const Between rows = cellsAround(y, size.height, heat.size.height);
        for (int cell = 0; cell < heat.size.width; ++cell) {
            const float value = std::lerp(heat.at(cell, rows.below), heat.at(cell, rows.above), rows.share);
            shares[cell] = static_cast<float>((value - heat.bottom) / range);
        }
        auto* line = reinterpret_cast<QRgb*>(image.scanLine(y));
        std::ranges::transform(columns, line, [&](const Between& cells) {
            return colours.at(shares[cells.below] +
                              cells.share * (shares[cells.above] - shares[cells.below]));
        });
    }
    return image;
}

QImage withHeatOver(QImage picture, const Heat& heat, const OverlayStyle& style) {
    QPainter painter(&picture);
    painter.setOpacity(style.opacity);
    painter.drawImage(0, 0, colourHeatAtSize(heat, {picture.width(), picture.height()}, *style.colours));
    painter.end();
    return picture;
}

QImage renderOverlay(const Picture& seen, const Heat& heat, const OverlayStyle& style) {
    const PixelSize size = enlarged(seen.size);
    QImage overlay = toImage(seen).scaled(size.width, size.height);
    QPainter painter(&overlay);
    painter.setOpacity(style.opacity);
    painter.drawImage(overlay.rect(), colourHeat(heat, seen.size, *style.colours));
    painter.end();
    return overlay;
}

} // namespace loupe
