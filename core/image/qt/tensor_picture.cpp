#include "core/image/qt/tensor_picture.h"

#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/checkpoint/extract.h"
#include "core/image/qt/picture_file.h"
#include "core/tensor/measure.h"
#include "core/tensor/pyramid.h"

#include <fmt/format.h>

#include <QPainter>

#include <algorithm>

namespace loupe {
namespace {

constexpr std::int64_t kLongestPictureSide = 4096;
constexpr std::int64_t kUsualPictureSide = 768;

/// Small tensors are enlarged by a whole factor, with gaps between kernels.
QImage enlargedWithGaps(const QImage& cells, const Plane& plane) {
    const int factor = static_cast<int>(
        std::clamp<std::int64_t>(kUsualPictureSide / std::max(cells.width(), cells.height()), 1, 64));
    QImage picture = cells.scaled(cells.size() * factor).convertToFormat(QImage::Format_ARGB32);
    QPainter painter(&picture);
    painter.setCompositionMode(QPainter::CompositionMode_Clear);
    const CellRect vacancy = plane.vacancy();
    painter.fillRect(QRectF(vacancy.start.column * factor, vacancy.start.row * factor,
                            vacancy.size.column * factor, vacancy.size.row * factor),
                     Qt::black);
    if (const Cell tile = plane.tileSize(); tile != Cell{1, 1} && factor > 2) {
        for (auto x = tile.column * factor; x < picture.width(); x += tile.column * factor) {
            painter.fillRect(QRectF(x, 0, 1, picture.height()), Qt::black);
        }
        for (auto y = tile.row * factor; y < picture.height(); y += tile.row * factor) {
            painter.fillRect(QRectF(0, y, picture.width(), 1), Qt::black);
        }
    }
    painter.end();
    return picture;
}

std::vector<std::string> writeHeatMap(const SharedTensor& tensor, const Path& output,
                                      const ExtractOptions& options, const Progress& progress) {
    if (tensor->elementCount() == 0) {
        throw Error("the tensor is empty, so there is nothing to draw", "Write it as .npy.");
    }
    auto range = options.range;
    if (!range) {
        const Histogram histogram = histogramOf(*tensor, statisticsOf(tensor, progress), progress);
        range = {histogram.low, histogram.high};
    }
    const Plane plane(tensor, options.layout.value_or(usualLayout(tensor->shape)));
    const Cell size = plane.size();
    const Cell step{(size.row - 1) / kLongestPictureSide + 1, (size.column - 1) / kLongestPictureSide + 1};
    const Reduction reduction = reducePlane(plane, {{}, size}, step, progress);
    const QImage cells =
        colourKeys(reduction.keys, reduction.size(), {range->first, range->second, options.scale, false});
    writeFile(output, encodePng(step == Cell{1, 1} ? enlargedWithGaps(cells, plane) : cells));

    std::vector<std::string> warnings;
    if (step != Cell{1, 1}) {
        warnings.push_back(fmt::format("Each pixel shows the largest in magnitude of {} × {} values.",
                                       step.row, step.column));
    }
    if (const Layout& layout = plane.layout();
        !layout.tiled && size.row * size.column < tensor->elementCount()) {
        warnings.push_back(fmt::format("The picture is one slice, over axes {} and {} of {}, from {}.",
                                       layout.rowAxis, layout.columnAxis, formatShape(tensor->shape),
                                       formatShape(*plane.indexOf({}))));
    }
    return warnings;
}

} // namespace

QImage colourKeys(const std::vector<std::uint32_t>& keys, Cell size, const ValueColours& colours) {
    QImage image(static_cast<int>(size.column), static_cast<int>(size.row), QImage::Format_RGB32);
    std::ranges::transform(keys, reinterpret_cast<QRgb*>(image.bits()),
                           [&](std::uint32_t key) { return colours.at(Reduction::valueOf(key)); });
    return image;
}

std::vector<std::string> extractTensor(const SharedTensor& tensor, const Path& output,
                                       const ExtractOptions& options, const Progress& progress) {
    const std::string extension = suffixOf(output);
    if (extension == ".png") {
        return writeHeatMap(tensor, output, options, progress);
    }
    if (extension == ".npy") {
        writeNpy(tensor, output, progress);
    } else if (extension == ".csv") {
        writeValuesCsv(tensor, output, progress);
    } else {
        throw Error("the output's extension names no format for a tensor",
                    "End its name in .npy, .csv or .png.", output);
    }
    return {};
}

} // namespace loupe
