#pragma once

#include "core/image/heat.h"
#include "core/image/qt/colour_map.h"

#include <QImage>

namespace loupe {

struct OverlayStyle {
    static constexpr double kUsualOpacity = 0.6;

    const ColourMap* colours = &colourMaps().front();
    double opacity = kUsualOpacity;
};

/// A map in colour, for an input of this size. A coarser map is enlarged bilinearly, with half-pixel centres.
QImage colourHeat(const Heat& heat, PixelSize input, const ColourMap& colours);

/// The same at exactly this size.
QImage colourHeatAtSize(const Heat& heat, PixelSize size, const ColourMap& colours);

/// A map of any size, stretched over a picture.
QImage withHeatOver(QImage picture, const Heat& heat, const OverlayStyle& style);

/// The map over what the model saw. Small inputs are enlarged by a whole factor.
QImage renderOverlay(const Picture& seen, const Heat& heat, const OverlayStyle& style);

} // namespace loupe
