#include "core/jobs/saliency/saliency_picture.h"

#include "core/base/text.h"

#include <QPainter>

namespace loupe {
namespace {

/// The edges between the pixels of a class and the others.
QPainterPath edgesOfClass(const std::vector<std::int32_t>& classes, std::int64_t index, PixelSize size) {
    const auto isInside = [&](int x, int y) {
        return x >= 0 && y >= 0 && x < size.width && y < size.height &&
               classes[std::int64_t{y} * size.width + x] == index;
    };
    QPainterPath edges;
    for (int y = 0; y <= size.height; ++y) {
        for (int x = 0; x <= size.width; ++x) {
            if (isInside(x, y) != isInside(x - 1, y)) {
                edges.moveTo(x, y);
                edges.lineTo(x, y + 1);
            }
            if (isInside(x, y) != isInside(x, y - 1)) {
                edges.moveTo(x, y);
                edges.lineTo(x + 1, y);
            }
        }
    }
    return edges;
}

} // namespace

std::string titleOfMap(const Explanation& explanation, const SaliencyRequest& request,
                       fmt::format_string<std::string> quoting) {
    const auto marked = [&](const std::string& name) { return fmt::format(quoting, printable(name)); };
    const std::string_view method = explanation.method().title;
    const std::string label = marked(explanation.target.label);
    if (explanation.task == Task::Embedding) {
        return fmt::format("{} for the likeness to {}", method,
                           marked(Path(request.like).filename().string()));
    }
    if (explanation.task == Task::Detection) {
        return fmt::format("{}{} for {} in box {}", explanation.methodId == "rise" ? "D-" : "", method, label,
                           explanation.found.box);
    }
    return fmt::format("{} for {}{}", method, label, request.options.region ? " in the region" : "");
}

QPainterPath outlineOfTarget(const Explanation& explanation, const SaliencyOptions& options,
                             PixelSize input) {
    const Found& found = explanation.found;
    QPainterPath outline;
    if (!found.detections.empty()) {
        const Corners& box = found.detections[found.box].box;
        outline.addRect(QRectF(QPointF(box.left, box.top), QPointF(box.right, box.bottom)));
    } else if (options.region) {
        outline.addRect(options.region->left, options.region->top, options.region->size.width,
                        options.region->size.height);
    } else if (!found.classOfPixel.empty()) {
        outline = edgesOfClass(found.classOfPixel, explanation.target.index, input);
    }
    return outline;
}

QImage renderExplanation(const Picture& seen, const Explanation& explanation, const SaliencyOptions& options,
                         const OverlayStyle& style) {
    QImage overlay = renderOverlay(seen, explanation.heat, style);
    const double scale = static_cast<double>(overlay.width()) / seen.size.width;
    const QPainterPath outline =
        QTransform::fromScale(scale, scale).map(outlineOfTarget(explanation, options, seen.size));
    QPainter painter(&overlay);
    painter.strokePath(outline, QPen(QColor(0, 0, 0), 4));
    painter.strokePath(outline, QPen(Qt::white, 2));
    painter.end();
    return overlay;
}

} // namespace loupe
