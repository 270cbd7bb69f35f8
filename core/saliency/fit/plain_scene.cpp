#include "core/saliency/fit/plain_scene.h"

#include "core/image/resample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace loupe {
namespace {

constexpr int kDrawnSide = 160;
constexpr int kSceneSide = 320;
constexpr int kDiscs = 300;
constexpr double kLargestRadius = 110;
constexpr double kSmallestRadius = 3;

} // namespace

Picture plainScene() {
    // The standard fixes this engine's numbers, but not those of its distributions.
    std::mt19937 engine(1); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    const auto random = [&] { return static_cast<double>(engine()) / std::mt19937::max(); };
    Picture scene({kDrawnSide, kDrawnSide});
    std::ranges::fill(scene.samples, 115);
    for (int disc = 1; disc <= kDiscs; ++disc) {
        const double radius = std::max(kLargestRadius / std::pow(disc, 0.65), kSmallestRadius);
        const double centreX = random() * kDrawnSide;
        const double centreY = random() * kDrawnSide;
        const double grey = 0.05 + 0.8 * random();
        std::array<std::uint8_t, Picture::kChannels> colour{};
        for (std::uint8_t& sample : colour) {
            sample = static_cast<std::uint8_t>(255 * std::clamp(grey + 0.25 * (random() - 0.5), 0.0, 1.0));
        }
        const auto within = [](double place) { return std::clamp(static_cast<int>(place), 0, kDrawnSide); };
        for (int y = within(centreY - radius); y < within(centreY + radius + 1); ++y) {
            for (int x = within(centreX - radius); x < within(centreX + radius + 1); ++x) {
                if (std::hypot(x - centreX, y - centreY) < radius) {
                    std::ranges::copy(colour, scene.pixel(x, y));
                }
            }
        }
    }
    const PixelSize size{kSceneSide, kSceneSide};
    return resample(scene, size, {.size = size}, "bilinear");
}

} // namespace loupe
