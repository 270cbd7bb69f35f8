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

/// The same in two steps, of which the first needs no model.
using ImageFile = std::variant<PictureFile, SharedTensor>;
ImageFile readImageFile(const Path& path, bool stretch);
SaliencyInput inputFrom(ImageFile image, const Recipe& recipe);

bool looksLikeArray(const Path& path);

} // namespace loupe
