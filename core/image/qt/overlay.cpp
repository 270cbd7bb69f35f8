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
    const PixelSize size = heat.size == input ? input : enlarged(input);
    QImage image(size.width, size.height, QImage::Format_RGB32);
    for (int y = 0; y < size.height; ++y) {
        auto* line = reinterpret_cast<QRgb*>(image.scanLine(y));
        const Between rows = cellsAround(y, size.height, heat.size.height);
        for (int x = 0; x < size.width; ++x) {
            const Between columns = cellsAround(x, size.width, heat.size.width);
            const auto across = [&](int row) {
                return std::lerp(heat.at(columns.below, row), heat.at(columns.above, row), columns.share);
            };
            const float value = std::lerp(across(rows.below), across(rows.above), rows.share);
            line[x] =
                colours.at(heat.top > heat.bottom ? (value - heat.bottom) / (heat.top - heat.bottom) : 0);
        }
    }
    return image;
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
