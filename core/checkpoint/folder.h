#pragma once

#include "core/base/file.h"

#include <span>

namespace loupe {

/// The file to open for a model's folder, or the folder itself if it has a file for each Paddle variable.
Path weightsIn(const Path& folder);

/// The names under which libraries save a model, best first.
std::span<const char* const> usualWeightFiles();

} // namespace loupe
