#include "core/image/qt/value_colours.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace loupe {
namespace {

constexpr float kLogDecades = 6;
constexpr float kMu = 255;

} // namespace

ValueColours::ValueColours(double low, double high, ValueScale scale, bool dark)
    : m_diverges(low < 0 && high > 0), m_scale(scale) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    const double reach = m_diverges ? std::max(-low, high) : high - low;
    m_origin = m_diverges ? 0 : static_cast<float>(std::clamp(low, -kLargest, kLargest));
    m_perUnit = static_cast<float>(std::min(1 / reach, kLargest));
    m_map = m_diverges ? &divergingMap(dark) : m_map;
}

float ValueColours::compressed(float share) const {
    if (m_scale == ValueScale::Log) {
        return std::max(0.0F, 1 + std::log2(share) * (std::numbers::ln2_v<float> /
                                                      std::numbers::ln10_v<float> / kLogDecades));
    }
    return m_scale == ValueScale::MuLaw ? std::log2(1 + kMu * share) / std::log2(1 + kMu) : share;
}

QRgb ValueColours::at(float value) const {
    if (!std::isfinite(value)) {
        return std::isnan(value) ? kNanColour : kInfinityColour;
    }
    const float share = (value - m_origin) * m_perUnit;
    return m_map->at(m_diverges ? 0.5F + std::copysign(compressed(std::abs(share)), share) / 2
                                : compressed(std::max(share, 0.0F)));
}

} // namespace loupe
