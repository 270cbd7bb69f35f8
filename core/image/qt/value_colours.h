#pragma once

#include "core/image/qt/colour_map.h"
#include "core/tensor/histogram.h"

namespace loupe {

enum class ValueScale { Linear, Log, MuLaw };

/// As --scale takes them, in the enum's order.
inline constexpr std::array<std::string_view, 3> kValueScaleNames{"linear", "log", "mu-law"};

/// The colours of a tensor's values: blue to orange around zero if the range has both signs, else viridis.
class ValueColours {
public:
    static constexpr QRgb kNanColour = 0xFFFF2BD6;
    static constexpr QRgb kInfinityColour = 0xFFFF1F1F;

    ValueColours() = default;
    /// On a dark background zero is dark, so that large values stand out in both themes.
    ValueColours(double low, double high, ValueScale scale, bool dark);

    const ColourMap& map() const { return *m_map; }
    QRgb at(float value) const;

private:
    float compressed(float share) const;

    float m_origin = 0;
    float m_perUnit = 1;
    bool m_diverges = false;
    ValueScale m_scale = ValueScale::Linear;
    const ColourMap* m_map = &findColourMap("viridis");
};

} // namespace loupe
