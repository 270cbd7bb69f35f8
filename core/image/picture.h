#pragma once

#include <cstdint>
#include <vector>

namespace loupe {

struct PixelSize {
    int width = 0;
    int height = 0;

    std::int64_t area() const { return std::int64_t{width} * height; }
    bool operator==(const PixelSize&) const = default;
};

struct PixelRect {
    int left = 0;
    int top = 0;
    PixelSize size;

    bool operator==(const PixelRect&) const = default;
};

/// Eight-bit red, green and blue, row by row.
struct Picture {
    static constexpr std::int64_t kChannels = 3;

    PixelSize size;
    std::vector<std::uint8_t> samples;

    Picture() = default;
    explicit Picture(PixelSize pixels) : size(pixels), samples(pixels.area() * kChannels) {}

    std::uint8_t* pixel(std::int64_t x, std::int64_t y) { return &samples[(y * size.width + x) * kChannels]; }
    const std::uint8_t* pixel(std::int64_t x, std::int64_t y) const {
        return &samples[(y * size.width + x) * kChannels];
    }
};

} // namespace loupe
