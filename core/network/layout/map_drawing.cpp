#include "core/network/layout/drawing.h"

#include <algorithm>
#include <span>

namespace loupe {
namespace {

// A squarified treemap, after Bruls, Huizing and van Wijk.

constexpr double kMapWidth = 760;
constexpr double kMapHeight = 560;
constexpr double kTileGap = 3;
/// Of its group, so that a norm beside a matrix can still be seen and picked.
constexpr double kLeastShare = 0.004;

/// Of the least square tile in a row of these areas along a side.
double worstAspect(double smallest, double largest, double sum, double side) {
    const double thickness = sum / side;
    return std::max(largest / (thickness * thickness), thickness * thickness / smallest);
}

std::vector<Area> squarify(std::span<const double> areas, Area room) {
    std::vector<Area> tiles;
    while (!areas.empty()) {
        const bool isColumn = room.width > room.height;
        const double side = isColumn ? room.height : room.width;
        double sum = areas[0];
        std::size_t count = 1;
        for (; count < areas.size(); sum += areas[count++]) {
            if (worstAspect(areas[count], areas[0], sum + areas[count], side) >
                worstAspect(areas[count - 1], areas[0], sum, side)) {
                break;
            }
        }
        const double thickness = sum / side;
        for (double along = 0; const double area : areas.first(count)) {
            const double length = area / thickness;
            tiles.push_back(isColumn ? Area{room.left, room.top + along, thickness, length}
                                     : Area{room.left + along, room.top, length, thickness});
            along += length;
        }
        room = isColumn ? Area{room.left + thickness, room.top, room.width - thickness, room.height}
                        : Area{room.left, room.top + thickness, room.width, room.height - thickness};
        areas = areas.subspan(count);
    }
    return tiles;
}

Area inset(const Area& area, double margin) {
    margin = std::min(margin, std::min(area.width, area.height) / 8);
    return {area.left + margin, area.top + margin, area.width - 2 * margin, area.height - 2 * margin};
}

class MapDrawer {
public:
    MapDrawer(const Network& network, const Folding& folding) : m_network(network), m_folding(folding) {}

    Drawing draw() {
        fill(Network::kRoot, {0, 0, kMapWidth, kMapHeight}, 0, 1);
        return std::move(m_drawing);
    }

private:
    /// `copies` is how many blocks the group stands for.
    void fill(int group, const Area& room, int depth, std::int64_t copies) {
        std::vector<int> parts = m_folding.shownIn(m_network, group);
        const auto sizeOf = [&](int part) {
            return static_cast<double>(m_network.parts[part].counts.parameters);
        };
        std::ranges::stable_sort(parts, std::greater(), sizeOf);
        double total = 1;
        std::ranges::for_each(parts, [&](int part) { total += sizeOf(part); });
        const double least = total * std::min(kLeastShare, 0.05 / static_cast<double>(parts.size()));
        std::vector<double> areas;
        total = 0;
        for (const int part : parts) {
            total += areas.emplace_back(std::max(sizeOf(part), least));
        }
        std::ranges::for_each(areas, [&](double& area) { area *= room.width * room.height / total; });
        const std::vector<Area> tiles = squarify(areas, room);
        for (std::size_t place = 0; place < parts.size(); ++place) {
            addTile(parts[place], inset(tiles[place], kTileGap / 2), depth, copies);
        }
    }

    void addTile(int part, const Area& area, int depth, std::int64_t copies) {
        Drawing::Box& box = m_drawing.boxes.emplace_back(boxFor(m_network, m_folding, part));
        box.area = area;
        box.depth = depth;
        box.titleRoom = area.width;
        box.scale = std::min({1.0, area.width / 90, area.height / (box.isOpen ? 80 : 42)});
        if (!box.isOpen && copies > 1 && !box.caption.detail.empty()) {
            box.caption.detail += " × " + std::to_string(copies);
        }
        if (box.isOpen) {
            copies *= box.badge.empty() || m_folding.showsAll(part)
                          ? 1
                          : std::ssize(m_network.parts[part].children);
            const double header = Drawing::kHeaderHeight * box.scale;
            fill(
                part,
                inset({area.left, area.top + header, area.width, area.height - header}, kTileGap * box.scale),
                depth + 1, copies);
        }
    }

    const Network& m_network;
    const Folding& m_folding;
    Drawing m_drawing{.width = kMapWidth, .height = kMapHeight};
};

} // namespace

Drawing drawMap(const Network& network, const Folding& folding) {
    return MapDrawer(network, folding).draw();
}

} // namespace loupe
