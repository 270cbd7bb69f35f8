#pragma once

#include "core/base/file.h"
#include "core/saliency/picture.h"

#include <QImage>

#include <string>
#include <vector>

namespace loupe {

inline constexpr std::int64_t kMaxPicturePixels = 256'000'000;

struct PictureFile {
    Picture picture;
    bool deep = false;              ///< it has 16 bits a sample
    std::vector<std::string> notes; ///< what was done to it, where the user might expect otherwise
};

/// Upright, without alpha and without colour management: the pixels that a training script would get.
/// `stretch` maps a 16-bit picture's own range, not 0 to 65535, to 8 bits.
PictureFile readPicture(const Path& path, bool stretch = false);

bool looksLikePicture(const Path& path);
/// By its extension alone: such a file is meant as a picture even if it is damaged.
bool isNamedLikePicture(const Path& path);
/// In the folder and below, sorted, without hidden files.
std::vector<Path> picturesIn(const Path& folder);

QImage toImage(const Picture& picture);
std::string encodePng(const QImage& image);

} // namespace loupe
