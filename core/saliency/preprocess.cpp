#include "core/saliency/preprocess.h"

#include "core/base/text.h"
#include "core/image/resample.h"
#include "core/tensor/in_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

constexpr double kLongestResizedSide = 1 << 24;

std::uint8_t toSample(float share) {
    return static_cast<std::uint8_t>(std::lround(std::clamp(share, 0.0F, 1.0F) * 255));
}

/// As transformers works it out for DETR.
PixelSize boundedSize(PixelSize photo, int shortSide, int longestSide) {
    const double shorter = std::min(photo.width, photo.height);
    const double longer = std::max(photo.width, photo.height);
    const double exact =
        longer / shorter * shortSide > longestSide ? longestSide * shorter / longer : shortSide;
    const int newShorter = std::max(1, static_cast<int>(std::nearbyint(exact)));
    if (newShorter == std::min(photo.width, photo.height)) {
        return photo;
    }
    const int newLonger = static_cast<int>(exact * longer / shorter);
    return photo.width < photo.height ? PixelSize{newShorter, newLonger} : PixelSize{newLonger, newShorter};
}

PixelSize resizedSize(PixelSize photo, const Recipe& recipe) {
    using enum Recipe::Resize;
    if (recipe.resize == Bounded) {
        return boundedSize(photo, recipe.size.height, recipe.size.width);
    }
    if (recipe.resize == None || recipe.resize == Squash) {
        return recipe.resize == None ? photo : recipe.size;
    }
    const double across = static_cast<double>(photo.width) / recipe.size.width;
    const double down = static_cast<double>(photo.height) / recipe.size.height;
    const double ratio = recipe.resize == Fit ? std::max(across, down) : std::min(across, down);
    const auto scaled = [&](std::int64_t side) {
        const std::int64_t roundedDown = side * recipe.size.height / std::min(photo.width, photo.height);
        const double length = recipe.resize == ShortSide ? static_cast<double>(roundedDown)
                                                         : std::nearbyint(static_cast<double>(side) / ratio);
        if (length > kLongestResizedSide) {
            throw Error(fmt::format("at {} × {} pixels, the picture is too thin to resize", photo.width,
                                    photo.height),
                        "Crop it, or squash it with --resize HEIGHTxWIDTH.");
        }
        return std::max(1, static_cast<int>(length));
    };
    return {scaled(photo.width), scaled(photo.height)};
}

/// Negative where the crop is the larger, which pads.
int cropOffset(int side, int cropped, const Recipe& recipe) {
    const int spare = side - cropped;
    return recipe.cropRoundsDown || spare < 0 ? spare / 2 : static_cast<int>(std::nearbyint(spare / 2.0));
}

void refuseLargeInput(std::int64_t width, std::int64_t height) {
    if (width * height > kMaxInputPixels) {
        throw Error(fmt::format("the model's input would be {} × {} pixels, and the limit is {} pixels",
                                width, height, formatCount(kMaxInputPixels)),
                    "Use a smaller --resize or --crop.");
    }
}

/// Pillow's conversion to grey, in its fixed point.
Picture greyed(Picture picture) {
    for (auto sample = picture.samples.begin(); sample != picture.samples.end();
         sample += Picture::kChannels) {
        std::fill_n(sample, Picture::kChannels,
                    (sample[0] * 19595 + sample[1] * 38470 + sample[2] * 7471 + 0x8000) >> 16);
    }
    return picture;
}

Picture resizeAndCrop(const Picture& photo, const PixelRect& placed, PixelSize size, const Recipe& recipe) {
    const PixelRect inside{
        std::max(0, -placed.left),
        std::max(0, -placed.top),
        {std::min(size.width, placed.size.width), std::min(size.height, placed.size.height)}};
    Picture part = resample(photo, placed.size, inside, recipe.interpolation);
    if (part.size == size) {
        return part;
    }
    Picture padded(size);
    for (std::size_t index = 0; index < padded.samples.size(); ++index) {
        padded.samples[index] = recipe.padding.value_or(toSample(recipe.mean[index % recipe.mean.size()]));
    }
    for (int y = 0; y < part.size.height; ++y) {
        std::copy_n(part.pixel(0, y), part.size.width * Picture::kChannels,
                    padded.pixel(std::max(0, placed.left), y + std::max(0, placed.top)));
    }
    return padded;
}

} // namespace

ModelInput preprocess(const Picture& photo, const Recipe& recipe) {
    const auto channels = std::ssize(recipe.mean);
    if (channels != 1 && channels != 3) {
        throw Error(fmt::format("the model takes {} channels, which a picture cannot fill", channels),
                    "Give it a .npy file that holds the preprocessed input.");
    }
    if (!recipe.layout.takesPictures) {
        throw Error(fmt::format("the model takes {} numbers, which no square picture has",
                                formatCount(recipe.layout.flatSize.area())),
                    "Give the picture's sides with --crop HxW, or give a .npy file that holds the numbers.");
    }
    const PixelSize resized = resizedSize(photo.size, recipe);
    const PixelSize size = recipe.crop.value_or(resized);
    refuseLargeInput(size.width, size.height);
    if ((size.width > resized.width || size.height > resized.height) &&
        recipe.resize != Recipe::Resize::Fit) {
        throw Error(fmt::format("the crop of {} × {} is larger than the resized picture of {} × {}",
                                size.width, size.height, resized.width, resized.height),
                    "Use a larger --resize or a smaller --crop.");
    }

    ModelInput input{.values = {.shape = {1, channels, size.height, size.width}},
                     .photoRect = {-cropOffset(resized.width, size.width, recipe),
                                   -cropOffset(resized.height, size.height, recipe), resized}};
    input.seen = channels == 1 ? resizeAndCrop(greyed(photo), input.photoRect, size, recipe)
                               : resizeAndCrop(photo, input.photoRect, size, recipe);
    for (std::int64_t channel = 0; channel < channels; ++channel) {
        for (std::int64_t pixel = 0; pixel < size.area(); ++pixel) {
            const float share =
                static_cast<float>(input.seen.samples[pixel * Picture::kChannels + channel]) / 255;
            input.values.values.push_back((share - recipe.mean[channel]) / recipe.deviation[channel]);
        }
    }
    return input;
}

ModelInput preprocessedInput(const StoredTensor& tensor, const Recipe& recipe) {
    const auto channels = std::ssize(recipe.mean);
    const Shape shape = recipe.layout.pictureOf(tensor.shape, channels);
    const bool takesBytes = tensor.dtype == DType::UInt8 && std::ranges::max(recipe.mean) == 0 &&
                            std::ranges::max(recipe.deviation) < 0.01;
    if (shape.empty() || elementCount(shape) == 0 ||
        (traits(tensor.dtype).kind != DTypeKind::Float && !takesBytes)) {
        throw Error(fmt::format("the array is {} of shape {}, but the model takes floats of shape {}",
                                tensor.typeName(), formatShape(tensor.shape),
                                recipe.layout.describe(channels)),
                    "Save one normalised input in that shape, or give a picture.");
    }
    refuseLargeInput(shape[3], shape[2]);
    const PixelSize size{static_cast<int>(shape[3]), static_cast<int>(shape[2])};
    ModelInput input{.values = recipe.layout.toPicture(readFloats(tensor).values, shape),
                     .seen = Picture(size),
                     .photoRect = {.size = size}};
    if (!std::ranges::all_of(input.values.values, [](float value) { return std::isfinite(value); })) {
        throw Error("the array holds NaN or infinity", "Check the preprocessing that made it.");
    }
    for (std::int64_t shown = 0; shown < Picture::kChannels; ++shown) {
        const std::int64_t channel = channels < Picture::kChannels ? 0 : shown;
        for (std::int64_t pixel = 0; pixel < size.area(); ++pixel) {
            const float value = input.values.values[channel * size.area() + pixel];
            input.seen.samples[pixel * Picture::kChannels + shown] =
                toSample(value * recipe.deviation[channel] + recipe.mean[channel]);
        }
    }
    return input;
}

} // namespace loupe
