#include "core/jobs/saliency/saliency_input.h"

#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/formats/formats.h"

namespace loupe {

SaliencyInput readSaliencyInput(const Path& path, const Recipe& recipe, bool stretch) {
    return blaming(path, [&]() -> SaliencyInput {
        if (looksLikeArray(path)) {
            const Checkpoint array = openCheckpoint(path);
            if (array.root->kind != Value::Kind::Tensor) {
                throw Error("the array does not hold numbers", "Save it as float32.");
            }
            return {preprocessedInput(*array.root->tensor(), recipe), std::nullopt};
        }
        PictureFile photo = readPicture(path, stretch);
        ModelInput input = preprocess(photo.picture, recipe);
        return {std::move(input), std::move(photo)};
    });
}

bool looksLikeArray(const Path& path) {
    try {
        return looksLikeNpy(openFile(path).head(kSniffedBytes));
    } catch (const Error&) {
        return false;
    }
}

} // namespace loupe
