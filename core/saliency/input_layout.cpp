#include "core/saliency/input_layout.h"

#include <fmt/format.h>

namespace loupe {
namespace {

/// Where a picture's value lies among the model's own.
std::size_t ownPlace(const InputLayout& layout, const Shape& picture, std::size_t place) {
    const auto channels = static_cast<std::size_t>(picture[1]);
    const auto area = static_cast<std::size_t>(picture[2] * picture[3]);
    const std::size_t channel = layout.isBgr ? channels - 1 - place / area : place / area;
    return layout.isChannelsLast ? place % area * channels + channel : channel * area + place % area;
}

} // namespace

Shape InputLayout::shapeOf(const Shape& picture) const {
    if (axes == 2) {
        return {1, elementCount(picture)};
    }
    const Shape whole = isChannelsLast ? Shape{1, picture[2], picture[3], picture[1]} : picture;
    return {whole.end() - axes, whole.end()};
}

Shape InputLayout::pictureOf(Shape own, std::int64_t channels) const {
    if (axes == 2) {
        const Shape picture{1, channels, flatSize.height, flatSize.width};
        const bool isRow = own == Shape{elementCount(picture)} || own == shapeOf(picture);
        return isRow || (own == picture && !isChannelsLast) ? picture : Shape();
    }
    if (own.size() == 3) {
        own.insert(own.begin(), 1);
    }
    if (own.size() != 4 || own[0] != 1 || own[isChannelsLast ? 3 : 1] != channels) {
        return {};
    }
    return isChannelsLast ? Shape{1, channels, own[1], own[2]} : own;
}

std::string InputLayout::describe(std::int64_t channels) const {
    if (axes == 2) {
        return formatShape({1, channels * flatSize.area()});
    }
    const char* batch = axes == 4 ? "1, " : "";
    return isChannelsLast ? fmt::format("[{}height, width, {}]", batch, channels)
                          : fmt::format("[{}{}, height, width]", batch, channels);
}

FloatArray InputLayout::toOwn(const FloatArray& picture) const {
    FloatArray own{shapeOf(picture.shape), picture.values};
    for (std::size_t place = 0; place < picture.values.size(); ++place) {
        own.values[ownPlace(*this, picture.shape, place)] = picture.values[place];
    }
    return own;
}

FloatArray InputLayout::toPicture(const std::vector<float>& own, const Shape& picture) const {
    FloatArray result{picture, own};
    for (std::size_t place = 0; place < own.size(); ++place) {
        result.values[place] = own[ownPlace(*this, picture, place)];
    }
    return result;
}

} // namespace loupe
