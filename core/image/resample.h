#pragma once

#include "core/image/picture.h"

#include <string>

namespace loupe {

/// In the order of Pillow's numbers for them, which Hugging Face configs use. The last is OpenCV's default,
/// which does not antialias.
std::vector<std::string> interpolationNames();

/// The part `wanted` of a picture resized to `size`, bit for bit as Pillow's antialiased resize gives it.
/// Models were trained on Pillow's output, and one level of difference can flip a ReLU and move a
/// gradient by a percent. Only the wanted part is computed, so a panorama costs no more than its crop.
Picture resample(const Picture& picture, PixelSize size, PixelRect wanted, const std::string& interpolation);

} // namespace loupe
