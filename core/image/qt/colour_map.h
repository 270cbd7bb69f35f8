#pragma once

#include <QRgb>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace loupe {

class ColourMap {
public:
    /// The stops are 0xRRGGBB, evenly spaced.
    ColourMap(std::string_view name, std::span<const QRgb> stops);

    std::string_view name() const { return m_name; }
    /// `share` is clamped to 0…1.
    QRgb at(double share) const { return m_colours[share > 0 ? qRound(std::min(share, 1.0) * 255) : 0]; }

private:
    std::string_view m_name;
    std::array<QRgb, 256> m_colours{};
};

/// Maps for magnitudes. The first is the default.
std::span<const ColourMap> colourMaps();
const ColourMap& findColourMap(std::string_view name);
/// Blue to orange, with the background's brightness in the middle.
const ColourMap& divergingMap(bool dark);

} // namespace loupe
