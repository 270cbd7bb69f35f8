#pragma once

#include "core/base/assumptions.h"
#include "core/base/file.h"
#include "core/image/picture.h"
#include "core/saliency/input_layout.h"

#include <optional>

namespace loupe {

struct ClassifierFacts;
struct ModelConfig;

/// A backward pass keeps every layer's output: about 8 GB for ResNet-50 at this size.
inline constexpr std::int64_t kMaxInputPixels = 2048LL * 2048;

/// How a picture becomes a model's input: resize, crop the centre, divide by 255, normalise.
struct Recipe {
    enum class Resize {
        None,
        ShortSide, ///< to `size.height`, with the long side rounded down
        Squash,    ///< to `size` exactly
        Cover,     ///< until it covers `size`
        Fit,       ///< until it fits in `size`; the crop's margin is then padded
        Bounded,   ///< the short side to `size.height`, unless the long side would pass `size.width`
    };

    Resize resize = Resize::None;
    PixelSize size;
    std::string interpolation;
    std::optional<PixelSize> crop;
    bool cropRoundsDown = false; ///< as Hugging Face does; torchvision and timm round half to even
    std::vector<float> mean;     ///< one for each of the model's channels
    std::vector<float> deviation;
    std::optional<std::uint8_t> padding; ///< a grey, in place of the mean colour
    InputLayout layout;
};

/// "224" or "224x320", height first as in PyTorch.
std::optional<PixelSize> parseSize(std::string_view text);

Recipe chooseRecipe(const ClassifierFacts& classifier, const ModelConfig& config, const Path& weights,
                    Assumptions& assumptions);

} // namespace loupe
