#pragma once

#include "core/base/progress.h"
#include "core/saliency/folder/judged_picture.h"

#include <span>

namespace loupe {

/// A small place that matters across a class's pictures.
struct HotSpot {
    Prediction before; ///< the class, with its mean probability
    PixelRect box;
    PixelSize input;
    double drop = 0; ///< of that probability, when the box is covered
    std::size_t tested = 0;
    std::vector<std::size_t> decided; ///< the pictures that lose over half their probability

    std::string describe() const;
};

/// A class's probability on one of the pictures, with each place covered in turn. An empty place covers
/// nothing.
using CoverPicture = std::function<std::vector<double>(std::size_t picture, std::int64_t index,
                                                       const std::vector<PixelRect>& places)>;

/// The same with one place taken from another picture.
using PastePlace = std::function<double(std::size_t picture, std::size_t source, std::int64_t index,
                                        const PixelRect& place)>;

struct HotSpots {
    std::vector<HotSpot> found; ///< the strongest first
    std::size_t classesSearched = 0;
    std::size_t classesTooSmall = 0;

    /// What it means that no more were found.
    std::string describeSearch() const;
};

/// Covers large windows on some of each class's pictures, shrinks those that matter, and confirms them on the
/// others. No map is used, as a map may miss the place. Without true classes, the predicted ones serve.
HotSpots findHotSpots(std::span<const JudgedPicture> pictures, PixelSize input, const CoverPicture& cover,
                      const PastePlace& paste, const Progress& progress = {});

} // namespace loupe
