#include "ui/saliency/found_marks.h"

#include "ui/widgets/parts.h"

#include <cmath>

namespace loupe {
namespace {

QRectF rectOfBox(const Corners& box) {
    return {QPointF(box.left, box.top), QPointF(box.right, box.bottom)};
}

} // namespace

QColor colourOfClass(std::int64_t index) {
    constexpr double kGoldenTurn = 0.381966; // keeps neighbours apart, however many there are
    const double hue = std::fmod(0.1 + kGoldenTurn * static_cast<double>(index), 1);
    return QColor::fromHsvF(static_cast<float>(hue), index % 2 == 0 ? 0.85F : 0.6F,
                            index % 3 == 0 ? 0.82F : 0.95F);
}

QImage maskOf(const Found& found, PixelSize size) {
    std::map<std::int64_t, QRgb> colours;
    for (const Prediction& segment : found.segments) {
        colours[segment.index] = segment.index == found.background ? 0 : colourOfClass(segment.index).rgba();
    }
    QImage mask(size.width, size.height, QImage::Format_ARGB32);
    std::ranges::transform(found.classOfPixel, reinterpret_cast<QRgb*>(mask.bits()),
                           [&](std::int32_t index) { return colours[index]; });
    return mask;
}

std::vector<PictureView::Outline> boxesOf(const Found& found) {
    std::vector<PictureView::Outline> outlines;
    for (const auto& [prediction, anchor, box] : found.detections) {
        PictureView::Outline& outline = outlines.emplace_back();
        outline.path.addRect(rectOfBox(box));
        outline.colour = colourOfClass(prediction.index);
        outline.label = QString("%1 %2%").arg(shown(prediction.label),
                                              QString::number(qRound(100 * prediction.probability)));
    }
    if (!outlines.empty()) {
        outlines[found.box].isStrong = true;
        std::rotate(outlines.begin(), outlines.begin() + found.box, outlines.begin() + found.box + 1);
    }
    return outlines;
}

std::optional<std::int64_t> boxAt(const Found& found, const QPointF& point) {
    std::optional<std::int64_t> smallest;
    double leastArea = INFINITY;
    for (std::int64_t place = 0; place < std::ssize(found.detections); ++place) {
        const QRectF rect = rectOfBox(found.detections[place].box);
        if (rect.contains(point) && rect.width() * rect.height() < leastArea) {
            smallest = place;
            leastArea = rect.width() * rect.height();
        }
    }
    return smallest;
}

} // namespace loupe
