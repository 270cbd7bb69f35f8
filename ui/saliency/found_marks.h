#pragma once

#include "core/saliency/explanation.h"
#include "ui/widgets/picture_view.h"

namespace loupe {

/// The colour that a segmenter's class has in the mask and in the list. Others' shares may change, so it goes
/// by the class alone.
QColor colourOfClass(std::int64_t index);

/// Each pixel in its class's colour, and clear for the background.
QImage maskOf(const Found& found, PixelSize size);

/// Every box with its class and probability. The one that is explained is the first, and strong.
std::vector<PictureView::Outline> boxesOf(const Found& found);

/// The smallest box around a point.
std::optional<std::int64_t> boxAt(const Found& found, const QPointF& point);

} // namespace loupe
