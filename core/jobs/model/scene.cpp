#include "core/jobs/model/scene.h"

#include <array>
#include <cmath>

namespace loupe {

void GraphScene::draw(const Folding& folding) {
    drawing = std::make_shared<const Drawing>(drawNetwork(*network, folding));
    std::vector<double> shown;
    for (const Drawing::Box& box : drawing->boxes) {
        if (!box.isOpen) {
            shown.push_back(figures[box.part]);
        }
    }
    scale = TintScale(tint, shown);
}

QRectF GraphScene::bounds() const {
    constexpr double kRoomForMark = 150;
    QRectF all(0, 0, drawing->width, drawing->height);
    for (const Mark& mark : marks) {
        all.setRight(
            std::max(all.right(), drawing->boxes[drawing->boxOfPart[mark.part]].area.right() + kRoomForMark));
    }
    return all;
}

QColor SceneColours::ofKind(OpKind kind) const {
    constexpr std::array<QRgb, 7> kOnDark{0x6DB3F5, 0xA99BFF, 0xB3CF62, 0xF08CC0,
                                          0x62C98B, 0xF2A65A, 0x4CC9C0};
    constexpr std::array<QRgb, 7> kOnLight{0x2374C4, 0x6F58D9, 0x667F1B, 0xC03E82,
                                           0x2B8A4E, 0xC46A12, 0x0E8A83};
    const auto place = static_cast<std::size_t>(kind);
    return place < kOnDark.size() ? QColor((isDark ? kOnDark : kOnLight).at(place)) : muted;
}

QColor SceneColours::ofShare(double share) const {
    // More stands out more from the background, in either theme.
    constexpr std::array<QRgb, 4> kOnDark{0x24304A, 0x6B4384, 0xD9686B, 0xFBD38D};
    constexpr std::array<QRgb, 4> kOnLight{0xFFF6DE, 0xFBC580, 0xE06A5B, 0x7A2A6B};
    const auto& stops = isDark ? kOnDark : kOnLight;
    const double along = share * (stops.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(along), stops.size() - 2);
    const auto mixed = [&](int (*channel)(QRgb)) {
        return qRound(std::lerp(channel(stops.at(below)), channel(stops.at(below + 1)),
                                along - static_cast<double>(below)));
    };
    return {mixed(qRed), mixed(qGreen), mixed(qBlue)};
}

QRectF rectOf(const Area& area) {
    return {area.left, area.top, area.width, area.height};
}

QRectF badgeRectOf(const Drawing::Box& box) {
    const double width = (4 + 6.5 * static_cast<double>(box.badge.size())) * box.scale;
    const double right = box.area.left + (box.isOpen ? box.titleRoom : box.area.width) - 8 * box.scale;
    return {right - width, box.area.top + (box.isOpen ? 4.5 : 5.5) * box.scale, width, 16 * box.scale};
}

} // namespace loupe
