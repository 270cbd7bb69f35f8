#pragma once

#include "core/image/picture.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace loupe {

enum class Precision { Float32, BFloat16 };

struct SaliencyOptions {
    std::string method = "grad-cam";
    std::string target;              ///< a class's index or name; empty for the top prediction
    std::string layer;               ///< empty for the model's default
    std::optional<PixelRect> region; ///< of a segmenter; by default where the target wins
    std::optional<std::int64_t> box; ///< of a detector; by default the target's likeliest
    std::vector<float> like;         ///< the embedding that a picture's is compared with
    int predictions = 5;
    Precision precision = Precision::Float32;

    // Those that are 0 follow from the method and the input's size.
    std::int64_t steps = 50;
    std::int64_t window = 0;
    std::int64_t stride = 0;
    std::int64_t samples = 0;
    std::int64_t noise = 15;
    std::int64_t seed = 0;

    bool operator==(const SaliencyOptions&) const = default;
};

/// X,Y,W,H
std::string formatRegion(const PixelRect& region);
/// Throws if it is not that.
PixelRect parseRegion(std::string_view text);

/// A number that some methods take. The command line and the window both read this table.
struct MethodSetting {
    std::string_view name;
    std::string_view help;
    std::int64_t SaliencyOptions::* value;
    std::int64_t least;
    std::int64_t most;
};

std::span<const MethodSetting> methodSettings();

} // namespace loupe
