#include "core/image/qt/colour_map.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

// Samples of the maps by Nathaniel Smith, Stéfan van der Walt and Eric Firing (CC0).
constexpr auto kInferno = std::to_array<QRgb>({0x000004, 0x0a0722, 0x1e0c45, 0x380962, 0x510e6c, 0x69166e,
                                               0x801f6c, 0x982766, 0xb0315b, 0xc63d4d, 0xd94d3d, 0xe9612b,
                                               0xf47918, 0xfa9407, 0xfcb014, 0xf8cd37, 0xf2ea69, 0xfcffa4});
constexpr auto kMagma = std::to_array<QRgb>({0x000004, 0x090720, 0x1a1042, 0x311165, 0x4a1079, 0x621980,
                                             0x792282, 0x912b81, 0xaa337d, 0xc23b75, 0xd9466b, 0xec5860,
                                             0xf7725c, 0xfc8e64, 0xfeaa74, 0xfec68a, 0xfde2a3, 0xfcfdbf});
constexpr auto kViridis = std::to_array<QRgb>({0x440154, 0x481769, 0x472a7a, 0x433d84, 0x3d4e8a, 0x355e8d,
                                               0x2e6d8e, 0x297b8e, 0x23898e, 0x1f978b, 0x21a585, 0x2eb37c,
                                               0x46c06f, 0x65cb5e, 0x89d548, 0xb0dd2f, 0xd8e219, 0xfde725});
constexpr auto kGrey = std::to_array<QRgb>({0x000000, 0xffffff});

} // namespace

ColourMap::ColourMap(std::string_view name, std::span<const QRgb> stops) : m_name(name) {
    for (std::size_t level = 0; level < m_colours.size(); ++level) {
        const double position = static_cast<double>(level * (stops.size() - 1)) / 255;
        const std::size_t below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
        const auto mixed = [&](int (*channel)(QRgb)) {
            return static_cast<int>(
                std::lround(std::lerp(channel(stops[below]), channel(stops[below + 1]), position - below)));
        };
        m_colours[level] = qRgb(mixed(qRed), mixed(qGreen), mixed(qBlue));
    }
}

std::span<const ColourMap> colourMaps() {
    static const std::array kMaps{ColourMap("inferno", kInferno), ColourMap("magma", kMagma),
                                  ColourMap("viridis", kViridis), ColourMap("grey", kGrey)};
    return kMaps;
}

const ColourMap& divergingMap(bool dark) {
    static constexpr auto kOnLight =
        std::to_array<QRgb>({0x0B3C7A, 0x2A74C0, 0x8FBDE6, 0xF8F8F6, 0xF6BD7C, 0xDE7316, 0x8A3A00});
    static constexpr auto kOnDark =
        std::to_array<QRgb>({0xC4E6FF, 0x4DA3F0, 0x265C94, 0x181B20, 0x8C4F1A, 0xF08C28, 0xFFE2B0});
    static const std::array kMaps{ColourMap("blue-orange", kOnLight), ColourMap("blue-orange", kOnDark)};
    return kMaps[dark ? 1 : 0];
}

const ColourMap& findColourMap(std::string_view name) {
    for (const ColourMap& map : colourMaps()) {
        if (map.name() == name) {
            return map;
        }
    }
    throw Error("there is no colour map named " + inQuotes(name));
}

} // namespace loupe
