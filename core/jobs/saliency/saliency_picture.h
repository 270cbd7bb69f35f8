#pragma once

#include "core/jobs/saliency/saliency_job.h"

#include <QPainterPath>

namespace loupe {

/// As in "Grad-CAM for “cat”" and "D-RISE for “dog” in box 2".
std::string titleOfMap(const Explanation& explanation, const SaliencyRequest& request,
                       fmt::format_string<std::string> quoting = "\"{}\"");

/// Around the box or the region that is explained, in the input's pixels. Empty for other tasks.
QPainterPath outlineOfTarget(const Explanation& explanation, const SaliencyOptions& options, PixelSize input);

/// The map over what the model saw, with that outline.
QImage renderExplanation(const Picture& seen, const Explanation& explanation, const SaliencyOptions& options,
                         const OverlayStyle& style);

} // namespace loupe
