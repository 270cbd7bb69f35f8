#pragma once

#include "core/image/picture.h"
#include "core/tensor/stored_tensor.h"

namespace loupe {

/// How a model takes a picture. Everywhere else a picture is [1, channels, height, width], in RGB.
struct InputLayout {
    bool isChannelsLast = false;
    bool isBgr = false;
    int axes = 4;       ///< 3 without the batch's axis, and 2 for a flattened picture
    PixelSize flatSize; ///< of that picture
    /// False for a row of numbers whose length is no picture's. It is shown as one line of pixels.
    bool takesPictures = true;

    Shape shapeOf(const Shape& picture) const;
    /// The picture's shape, for an array that has the model's own, with or without the batch's axis. Empty if
    /// it has not.
    Shape pictureOf(Shape own, std::int64_t channels) const;
    /// As in "[1, height, width, 3]".
    std::string describe(std::int64_t channels) const;

    FloatArray toOwn(const FloatArray& picture) const;
    FloatArray toPicture(const std::vector<float>& own, const Shape& picture) const;
};

} // namespace loupe
