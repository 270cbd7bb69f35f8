#pragma once

#include "core/image/qt/picture_file.h"
#include "core/saliency/preprocess.h"

#include <optional>

namespace loupe {

struct SaliencyInput {
    ModelInput input;
    std::optional<PictureFile> photo; ///< nothing for an array
};

/// A picture, preprocessed by the recipe, or a .npy file that holds a preprocessed input.
SaliencyInput readSaliencyInput(const Path& path, const Recipe& recipe, bool stretch = false);

bool looksLikeArray(const Path& path);

} // namespace loupe
