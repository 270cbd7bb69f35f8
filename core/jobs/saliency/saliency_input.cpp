#include "core/jobs/saliency/saliency_input.h"

#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/formats/formats.h"

namespace loupe {

ImageFile readImageFile(const Path& path, bool stretch) {
    return blaming(path, [&]() -> ImageFile {
        if (!looksLikeArray(path)) {
            return readPicture(path, stretch);
        }
        const Checkpoint array = openCheckpoint(path);
        if (array.root->kind != Value::Kind::Tensor) {
            throw Error("the array does not hold numbers", "Save it as float32.");
        }
        return array.root->tensor();
    });
}

SaliencyInput inputFrom(ImageFile image, const Recipe& recipe) {
    if (auto* photo = std::get_if<PictureFile>(&image)) {
        ModelInput input = preprocess(photo->picture, recipe);
        return {std::move(input), std::move(*photo)};
    }
    return {preprocessedInput(*std::get<SharedTensor>(image), recipe), std::nullopt};
}

SaliencyInput readSaliencyInput(const Path& path, const Recipe& recipe, bool stretch) {
    return blaming(path, [&] { return inputFrom(readImageFile(path, stretch), recipe); });
}

bool looksLikeArray(const Path& path) {
    try {
        return looksLikeNpy(openFile(path).head(kSniffedBytes));
    } catch (const Error&) {
        return false;
    }
}

} // namespace loupe
