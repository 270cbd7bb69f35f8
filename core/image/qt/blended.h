#pragma once

#include <QColor>

#include <cmath>

namespace loupe {

/// `share` of the way from one colour to another.
inline QColor blended(const QColor& base, const QColor& tint, float share) {
    return QColor::fromRgbF(std::lerp(base.redF(), tint.redF(), share),
                            std::lerp(base.greenF(), tint.greenF(), share),
                            std::lerp(base.blueF(), tint.blueF(), share));
}

} // namespace loupe
