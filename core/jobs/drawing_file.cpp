#include "core/jobs/drawing_file.h"

#include "core/base/error.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/image/qt/picture_file.h"

#include <fmt/format.h>

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <cmath>

namespace loupe {
namespace {

void paintDrawing(QPaintDevice& device, const PrintedDrawing& drawing, double scale) {
    QPainter painter(&device);
    painter.scale(scale, scale);
    painter.fillRect(QRectF({}, drawing.size), Qt::white);
    drawing.paint(painter, scale);
}

std::string drawingAsPng(const PrintedDrawing& drawing) {
    constexpr double kLongestSide = 32'000;
    constexpr double kMostPixels = 80e6;
    const QSizeF size = drawing.size;
    const double scale = std::min({drawing.pixelScale, kLongestSide / std::max(size.width(), size.height()),
                                   std::sqrt(kMostPixels / size.width() / size.height())});
    if (scale < 1) {
        throw Error(fmt::format("at {:.0f} × {:.0f} pixels the drawing is too large for a picture",
                                size.width(), size.height()),
                    drawing.adviceIfTooLarge);
    }
    QImage image((size * scale).toSize(), QImage::Format_RGB32);
    image.fill(Qt::white);
    paintDrawing(image, drawing, scale);
    return encodePng(image);
}

std::string drawingAsSvg(const PrintedDrawing& drawing) {
    QBuffer buffer;
    QSvgGenerator svg;
    svg.setOutputDevice(&buffer);
    svg.setResolution(96);
    svg.setSize(drawing.size.toSize());
    svg.setViewBox(QRectF({}, drawing.size));
    svg.setTitle(drawing.title);
    svg.setDescription({});
    paintDrawing(svg, drawing, 1);
    return buffer.buffer()
        .replace(R"(font-family="Inter")", R"(font-family="Inter, Helvetica, Arial, sans-serif")")
        .toStdString();
}

std::string drawingAsPdf(const PrintedDrawing& drawing) {
    constexpr double kLongestPage = 14'400; // in points, as readers allow
    constexpr double kPointsInPixel = 0.75;
    const QSizeF size = drawing.size;
    const double scale = std::min(kPointsInPixel, kLongestPage / std::max(size.width(), size.height()));
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter pdf(&buffer);
    pdf.setCreator("tensorloupe");
    pdf.setResolution(72);
    pdf.setPageSize(
        QPageSize((size * scale).expandedTo({1, 1}), QPageSize::Point, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    paintDrawing(pdf, drawing, scale);
    return buffer.data().toStdString();
}

} // namespace

QFont drawingFont(int pixels, QFont::Weight weight) {
    QFont font("Inter");
    font.setPixelSize(pixels);
    font.setWeight(weight);
    font.setStyleHint(QFont::SansSerif, QFont::PreferNoShaping);
    font.setHintingPreference(QFont::PreferNoHinting); // so that text keeps its width at every zoom
    return font;
}

void refuseOtherFigure(const Path& output) {
    if (!isOneOf(suffixOf(output), ".svg .pdf .png")) {
        throw Error("a drawing is written as .svg, .pdf or .png", "Change its extension.", output);
    }
}

void writeDrawing(const PrintedDrawing& drawing, const Path& output) {
    refuseOtherFigure(output);
    const std::string extension = suffixOf(output);
    const auto encode = extension == ".svg"   ? drawingAsSvg
                        : extension == ".pdf" ? drawingAsPdf
                                              : drawingAsPng;
    writeFile(output, blaming(output, [&] { return encode(drawing); }));
}

} // namespace loupe
