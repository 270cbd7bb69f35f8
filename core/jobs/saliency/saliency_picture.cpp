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

std::string nameBeside(const Path& model, const Path& other) {
    const Path own = model.has_filename() ? model : model.parent_path();
    const bool isSameName = own.filename() == (other.has_filename() ? other : other.parent_path()).filename();
    return isSameName ? own.parent_path().filename() / own.filename() : own.filename();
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
    strokeOutline(overlay, outline);
    return overlay;
}

void strokeOutline(QImage& picture, const QPainterPath& outline, double width) {
    QPainter painter(&picture);
    painter.strokePath(outline, QPen(QColor(0, 0, 0), 2 * width));
    painter.strokePath(outline, QPen(Qt::white, width));
}

Corners seenPartOf(const ModelInput& input) {
    const auto& [left, top, size] = input.photoRect;
    return sharesOf({-left, -top, input.seen.size}, size);
}

QImage readSeenPart(const std::string& picture, const Corners& seen, const Recipe& recipe, int mostPixels,
                    bool stretch) {
    const ImageFile file = readImageFile(picture, stretch);
    const auto* photo = std::get_if<PictureFile>(&file);
    if (photo == nullptr && recipe.mean.empty()) {
        throw Error("an array becomes a picture only by its model's preprocessing", "Open the model too.",
                    picture);
    }
    const QImage whole =
        photo != nullptr ? toImage(photo->picture) : toImage(inputFrom(file, recipe).input.seen);
    const QRectF part(QPointF(seen.left * whole.width(), seen.top * whole.height()),
                      QPointF(seen.right * whole.width(), seen.bottom * whole.height()));
    const double scale = std::min(1.0, mostPixels / std::max(part.width(), part.height()));
    const QSize least(1, 1);
    QImage image((part.size() * scale).toSize().expandedTo(least), QImage::Format_RGB32);
    image.fill(Qt::gray);
    const QRect inside = part.toAlignedRect() & whole.rect();
    const QRect placed =
        QRectF((inside.topLeft() - part.topLeft()) * scale, QSizeF(inside.size()) * scale).toAlignedRect();
    if (!placed.isEmpty()) {
        QPainter(&image).drawImage(
            placed.topLeft(),
            whole.copy(inside).scaled(placed.size(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
    }
    return image;
}

QImage readThumbnail(const std::string& picture, const Corners& seen, const Recipe& recipe, bool stretch) {
    try {
        return readSeenPart(picture, seen, recipe, kThumbnailSide, stretch)
            .scaled(kThumbnailSide, kThumbnailSide, Qt::KeepAspectRatio);
    } catch (const Error&) {
        return {};
    }
}

void markPlace(QImage& picture, const Corners& place) {
    QPainterPath frame;
    frame.addRect(QRectF(QPointF(place.left * picture.width(), place.top * picture.height()),
                         QPointF(place.right * picture.width(), place.bottom * picture.height())));
    strokeOutline(picture, frame);
}

Corners sharesOf(const PixelRect& place, PixelSize whole) {
    const double width = whole.width;
    const double height = whole.height;
    return {place.left / width, place.top / height, (place.left + place.size.width) / width,
            (place.top + place.size.height) / height};
}

} // namespace loupe
