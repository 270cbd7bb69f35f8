#include "core/image/opencv_linear.h"

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

constexpr float kWholeWeight = 2048;

/// The two source pixels between which an output pixel lies.
struct Neighbours {
    int first;
    int second;
    int firstWeight;
    int secondWeight;
};

Neighbours neighboursOf(int position, int from, int to) {
    const double scale = 1 / (static_cast<double>(to) / from);
    const auto centre = static_cast<float>((position + 0.5) * scale - 0.5);
    const auto first = static_cast<int>(std::floor(centre));
    const float share = centre - static_cast<float>(first);
    return {std::clamp(first, 0, from - 1), std::clamp(first + 1, 0, from - 1),
            static_cast<int>(std::lrint((1 - share) * kWholeWeight)),
            static_cast<int>(std::lrint(share * kWholeWeight))};
}

} // namespace

Picture resampleAsOpenCv(const Picture& picture, PixelSize size, PixelRect wanted) {
    std::vector<Neighbours> columns;
    for (int x = 0; x < wanted.size.width; ++x) {
        columns.push_back(neighboursOf(wanted.left + x, picture.size.width, size.width));
    }
    Picture result(wanted.size);
    for (int y = 0; y < wanted.size.height; ++y) {
        const Neighbours rows = neighboursOf(wanted.top + y, picture.size.height, size.height);
        for (int x = 0; x < wanted.size.width; ++x) {
            const Neighbours& column = columns[x];
            for (int channel = 0; channel < Picture::kChannels; ++channel) {
                // The shifts drop the same bits as OpenCV's 16-bit arithmetic.
                const auto weighedRow = [&](int row, int weight) {
                    const int across = picture.pixel(column.first, row)[channel] * column.firstWeight +
                                       picture.pixel(column.second, row)[channel] * column.secondWeight;
                    return (weight * (across >> 4)) >> 16;
                };
                const int sum =
                    weighedRow(rows.first, rows.firstWeight) + weighedRow(rows.second, rows.secondWeight);
                result.pixel(x, y)[channel] = static_cast<std::uint8_t>((sum + 2) >> 2);
            }
        }
    }
    return result;
}

} // namespace loupe
