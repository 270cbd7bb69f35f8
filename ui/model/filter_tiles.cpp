#include "ui/model/filter_tiles.h"

#include <QPainter>

#include <cmath>
#include <span>

namespace loupe {

bool areColourFilters(const Shape& shape) {
    constexpr std::int64_t kMostFilters = 4096;
    constexpr std::int64_t kWidestKernel = 64;
    return shape.size() == 4 && shape[0] > 0 && shape[0] <= kMostFilters && shape[1] == 3 &&
           std::min(shape[2], shape[3]) > 1 && std::max(shape[2], shape[3]) <= kWidestKernel;
}

FilterTiles::FilterTiles() {
    setAccessibleName(tr("Filters"));
}

void FilterTiles::showFilters(const FloatArray& weights) {
    const QSize size(static_cast<int>(weights.shape[3]), static_cast<int>(weights.shape[2]));
    const std::size_t area = weights.shape[2] * weights.shape[3];
    m_filters.clear();
    for (std::span rest(weights.values); !rest.empty(); rest = rest.subspan(3 * area)) {
        float largest = 0;
        for (const float weight : rest.first(3 * area)) {
            largest = std::isfinite(weight) ? std::max(largest, std::abs(weight)) : largest;
        }
        const auto level = [&](std::size_t place) {
            return qRound(127.5F +
                          (std::isfinite(rest[place]) && largest > 0 ? rest[place] / largest * 127 : 0));
        };
        QImage& filter = m_filters.emplace_back(size, QImage::Format_RGB32);
        for (int pixel = 0; pixel < static_cast<int>(area); ++pixel) {
            filter.setPixel(pixel % size.width(), pixel / size.width(),
                            qRgb(level(pixel), level(area + pixel), level(2 * area + pixel)));
        }
    }
    update();
}

void FilterTiles::paintEvent(QPaintEvent* /*event*/) {
    constexpr int kLargestTile = 96;
    const QRect room = rect().adjusted(14, 6, -12, -12);
    int pitch = kLargestTile;
    while (pitch > 2 &&
           (room.width() / pitch) * (room.height() / pitch) < static_cast<int>(m_filters.size())) {
        --pitch;
    }
    const int across = std::max(room.width() / pitch, 1);
    const int side = pitch - std::max(pitch / 14, 1);
    QPainter painter(this);
    for (int place = 0; const QImage& filter : m_filters) {
        painter.drawImage(
            QRect(room.left() + place % across * pitch, room.top() + place / across * pitch, side, side),
            filter);
        ++place;
    }
}

} // namespace loupe
