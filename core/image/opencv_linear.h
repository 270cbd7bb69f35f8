#pragma once

#include "core/image/picture.h"

namespace loupe {

/// The `wanted` part of what cv2.resize() gives with INTER_LINEAR, which does not antialias.
Picture resampleAsOpenCv(const Picture& picture, PixelSize size, PixelRect wanted);

} // namespace loupe
