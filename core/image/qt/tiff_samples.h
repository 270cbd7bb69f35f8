#pragma once

#include "core/base/file.h"

#include <QImage>

#include <optional>

namespace loupe {

/// A TIFF that Qt would misread or refuse, as it is stored: one with alpha, which Qt multiplies in, or with
/// signed, 32-bit or floating-point samples. Those become 16 bits, from the first of the ranges 0–1, 0–255
/// and 0–65535 that holds them; if none does, it throws unless `stretch` takes their own. Nothing for any
/// other file. Of any TIFF it notes further pages, and throws if the first is not the picture.
std::optional<QImage> readUnusualTiff(const Path& path, bool stretch, std::vector<std::string>& notes);

} // namespace loupe
