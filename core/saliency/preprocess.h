#pragma once

#include "core/saliency/recipe.h"
#include "core/tensor/stored_tensor.h"

namespace loupe {

struct ModelInput {
    FloatArray values;   ///< [1, channels, height, width], normalised
    Picture seen;        ///< the same as a picture: exactly what the model sees
    PixelRect photoRect; ///< where the whole photo lies, in the input's pixels
};

ModelInput preprocess(const Picture& photo, const Recipe& recipe);

/// An input that is already preprocessed. The recipe only turns it back into a picture.
ModelInput preprocessedInput(const StoredTensor& tensor, const Recipe& recipe);

} // namespace loupe
