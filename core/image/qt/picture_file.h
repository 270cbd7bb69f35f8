#pragma once

#include "core/base/file.h"
#include "core/image/picture.h"

#include <QImage>

#include <string>
#include <vector>

namespace loupe {

inline constexpr std::int64_t kMaxPicturePixels = 256'000'000;

struct PictureFile {
    Picture picture;
    bool deep = false;              ///< it has more than 8 bits a sample
    std::vector<std::string> notes; ///< what was done to it, where the user might expect otherwise
};

/// Upright, without alpha and without colour management: the pixels that a training script would get.
/// `stretch` maps a deep picture's own range, without its hot pixels, to 8 bits.
PictureFile readPicture(const Path& path, bool stretch = false);

bool looksLikePicture(const Path& path);
void refuseHugePicture(std::uint64_t width, std::uint64_t height);

QImage toImage(const Picture& picture);
std::string encodePng(QImage image);
/// Whether encodePng() wrote it.
bool isOwnPng(const Path& path);

} // namespace loupe
