#pragma once

#include "core/jobs/saliency/saliency_job.h"

#include <QPainterPath>

namespace loupe {

/// As in "Grad-CAM for “cat”" and "D-RISE for “dog” in box 2".
std::string titleOfMap(const Explanation& explanation, const SaliencyRequest& request,
                       fmt::format_string<std::string> quoting = "\"{}\"");

/// A model's file name, with its folder if the other's is the same.
std::string nameBeside(const Path& model, const Path& other);

/// Around the box or the region that is explained, in the input's pixels. Empty for other tasks.
QPainterPath outlineOfTarget(const Explanation& explanation, const SaliencyOptions& options, PixelSize input);

/// In white and black, which shows on any colours.
void strokeOutline(QImage& picture, const QPainterPath& outline, double width = 2);

/// The map over what the model saw, with that outline.
QImage renderExplanation(const Picture& seen, const Explanation& explanation, const SaliencyOptions& options,
                         const OverlayStyle& style);

/// The model's input, in shares of the photo's sides. A letterbox reaches beyond them.
Corners seenPartOf(const ModelInput& input);

/// That part of a picture's file, at the photo's own resolution unless its longer side would pass
/// `mostPixels`.
QImage readSeenPart(const std::string& picture, const Corners& seen, const Recipe& recipe, int mostPixels,
                    bool stretch = false);

inline constexpr int kThumbnailSide = 192;
/// The same at that size. Null if the file cannot be read.
QImage readThumbnail(const std::string& picture, const Corners& seen, const Recipe& recipe,
                     bool stretch = false);

/// A frame in a place that is given in shares of the picture's sides.
void markPlace(QImage& picture, const Corners& place);
Corners sharesOf(const PixelRect& place, PixelSize whole);

} // namespace loupe
