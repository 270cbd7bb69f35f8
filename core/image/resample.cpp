#include "core/image/resample.h"

#include "core/image/opencv_linear.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <string_view>

namespace loupe {
namespace {

// Pillow's fixed point: 32 bits, less 8 for the sample and 2 for overshoot.
constexpr int kWeightBits = 22;
constexpr const char* kOpenCvLinear = "opencv-linear";

double sinc(double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

double cubic(double x) {
    constexpr double kA = -0.5;
    x = std::abs(x);
    if (x < 1) {
        return ((kA + 2) * x - (kA + 3)) * x * x + 1;
    }
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * kA : 0;
}

double triangle(double x) {
    return std::max(0.0, 1 - std::abs(x));
}

struct Filter {
    std::string_view name;
    double support;
    double (*weight)(double);
};

constexpr auto kFilters = std::to_array<Filter>({
    {"nearest", 0, nullptr},
    {"lanczos", 3, [](double x) { return std::abs(x) < 3 ? sinc(x) * sinc(x / 3) : 0; }},
    {"bilinear", 1, triangle},
    {"bicubic", 2, cubic},
    {"box", 0.5, [](double x) { return x > -0.5 && x <= 0.5 ? 1.0 : 0.0; }},
});

/// The run of source pixels that makes one output pixel, and their weights.
struct Taps {
    int first = 0;
    std::vector<std::int32_t> weights;

    int end() const { return first + static_cast<int>(weights.size()); }
};

Taps tapsAt(int position, int from, double scale, const Filter& filter) {
    const double stretch = std::max(scale, 1.0);
    const double centre = (position + 0.5) * scale;
    const int first = std::max(0, static_cast<int>(std::floor(centre - filter.support * stretch + 0.5)));
    const int end = std::min(from, static_cast<int>(std::floor(centre + filter.support * stretch + 0.5)));

    std::vector<double> weights;
    for (int source = first; source < end; ++source) {
        weights.push_back(filter.weight((source - centre + 0.5) * (1 / stretch)));
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    Taps taps{first};
    for (const double weight : weights) {
        taps.weights.push_back(total == 0 ? 0 : std::lround(weight / total * (1 << kWeightBits)));
    }
    return taps;
}

std::vector<Taps> tapsAlong(int from, int to, int start, int count, const Filter& filter) {
    const double scale = static_cast<double>(from) / to;
    std::vector<Taps> all;
    if (filter.weight != nullptr) {
        for (int position = start; position < start + count; ++position) {
            all.push_back(tapsAt(position, from, scale, filter));
        }
        return all;
    }
    // Pillow steps by repeated addition, and its rounding decides the ties.
    double source = scale / 2;
    for (int position = 0; position < start + count; ++position, source += scale) {
        if (position >= start) {
            all.push_back({std::min(from - 1, static_cast<int>(source)), {1 << kWeightBits}});
        }
    }
    return all;
}

void blend(const Taps& taps, const std::uint8_t* source, std::int64_t step, std::uint8_t* out) {
    std::array<std::int32_t, Picture::kChannels> sums{};
    sums.fill(1 << (kWeightBits - 1));
    for (const std::int32_t weight : taps.weights) {
        for (std::size_t channel = 0; channel < sums.size(); ++channel) {
            sums[channel] += weight * source[channel];
        }
        source += step;
    }
    std::ranges::transform(sums, out,
                           [](std::int32_t sum) { return std::clamp(sum >> kWeightBits, 0, 255); });
}

} // namespace

std::vector<std::string> interpolationNames() {
    std::vector<std::string> names(kFilters.size());
    std::ranges::transform(kFilters, names.begin(), &Filter::name);
    names.emplace_back(kOpenCvLinear);
    return names;
}

Picture resample(const Picture& picture, PixelSize size, PixelRect wanted, const std::string& interpolation) {
    if (interpolation == kOpenCvLinear) {
        return resampleAsOpenCv(picture, size, wanted);
    }
    const Filter& filter =
        kFilters.at(std::ranges::find(kFilters, interpolation, &Filter::name) - kFilters.begin());
    const auto columns = tapsAlong(picture.size.width, size.width, wanted.left, wanted.size.width, filter);
    const auto rows = tapsAlong(picture.size.height, size.height, wanted.top, wanted.size.height, filter);

    const int firstRow = rows.front().first;
    Picture narrowed({wanted.size.width, rows.back().end() - firstRow});
    for (int y = 0; y < narrowed.size.height; ++y) {
        for (int x = 0; x < narrowed.size.width; ++x) {
            blend(columns[x], picture.pixel(columns[x].first, firstRow + y), Picture::kChannels,
                  narrowed.pixel(x, y));
        }
    }
    Picture result(wanted.size);
    for (int y = 0; y < result.size.height; ++y) {
        for (int x = 0; x < result.size.width; ++x) {
            blend(rows[y], narrowed.pixel(x, rows[y].first - firstRow),
                  narrowed.size.width * Picture::kChannels, result.pixel(x, y));
        }
    }
    return result;
}

} // namespace loupe
