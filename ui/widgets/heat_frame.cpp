#include "ui/widgets/heat_frame.h"

#include "core/base/text.h"
#include "core/image/qt/tensor_picture.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QPainter>

#include <cmath>

namespace loupe {
namespace {

/// The lines lie on a grid over the whole plane, so that the picture does not shimmer as it pans.
std::vector<std::int64_t> pixelEdges(std::int64_t first, std::int64_t end, double pixelsInCell) {
    const double step = std::max(1 / pixelsInCell, 1.0);
    std::vector<std::int64_t> edges{first};
    for (double line = std::floor(first / step) + 1; line * step < end; ++line) {
        if (const auto edge = static_cast<std::int64_t>(line * step); edge > edges.back()) {
            edges.push_back(edge);
        }
    }
    edges.push_back(end);
    return edges;
}

} // namespace

HeatFrame::HeatFrame(const Reduction& source, const CellCamera& camera, double pixelRatio)
    : m_camera(camera), m_exact(source.step == Cell{1, 1}) {
    const CellRect visible = camera.visibleCells();
    m_rowEdges = pixelEdges(visible.start.row, visible.end().row, camera.cellSize().height() * pixelRatio);
    m_columnEdges =
        pixelEdges(visible.start.column, visible.end().column, camera.cellSize().width() * pixelRatio);
    m_keys = source.sample(m_rowEdges, m_columnEdges);
}

QRectF HeatFrame::rectOf(std::int64_t key) const {
    const std::int64_t row = key / size().column;
    const std::int64_t column = key % size().column;
    return m_camera.toView(
        {{m_rowEdges[row], m_columnEdges[column]},
         {m_rowEdges[row + 1] - m_rowEdges[row], m_columnEdges[column + 1] - m_columnEdges[column]}});
}

void HeatFrame::paintCells(QPainter& painter, const ValueColours& colours) const {
    painter.drawImage(m_camera.toView(m_camera.visibleCells()), colourKeys(m_keys, size(), colours));
}

void HeatFrame::paintNumbers(QPainter& painter, const ValueColours& colours) const {
    constexpr double kNarrowestCell = 62;
    if (!m_exact || m_camera.cellSize().width() < kNarrowestCell || m_camera.cellSize().height() < 16) {
        return;
    }
    QFont font = monoFont();
    font.setPixelSize(11);
    painter.setFont(font);
    for (std::int64_t key = 0; key < std::ssize(m_keys); ++key) {
        const float value = Reduction::valueOf(m_keys[key]);
        painter.setPen(qGray(colours.at(value)) < 130 ? Qt::white : Qt::black);
        painter.drawText(rectOf(key), Qt::AlignCenter,
                         std::abs(value) < 1 ? QString::number(value, 'g', 3) : shown(formatNumber(value)));
    }
}

void HeatFrame::paintOutlierRings(QPainter& painter, std::pair<double, double> typical) const {
    constexpr std::ptrdiff_t kMostRings = 8;
    if (m_camera.scale() >= 5) {
        return;
    }
    std::vector<std::int64_t> outliers;
    std::vector<std::int64_t> nonFinite;
    for (std::int64_t key = 0; key < std::ssize(m_keys); ++key) {
        const float value = Reduction::valueOf(m_keys[key]);
        if (!std::isfinite(value)) {
            nonFinite.push_back(key);
        } else if (value != 0 && (value < typical.first || value > typical.second)) {
            outliers.push_back(key);
        }
    }
    const auto last = outliers.begin() + std::min(kMostRings, std::ssize(outliers));
    std::ranges::partial_sort(outliers, last, std::greater(),
                              [this](std::int64_t key) { return m_keys[key]; });
    outliers.erase(last, outliers.end());
    if (std::ssize(nonFinite) <= 4 * kMostRings) { // more are plain to see
        outliers.insert(outliers.end(), nonFinite.begin(), nonFinite.end());
    }
    std::vector<QPointF> ringed;
    for (const std::int64_t key : outliers) {
        const QPointF centre = rectOf(key).center();
        const float value = Reduction::valueOf(m_keys[key]);
        if (std::ranges::none_of(
                ringed, [&](const QPointF& other) { return (other - centre).manhattanLength() < 8; })) {
            paintRing(painter, ringed.emplace_back(centre), 7,
                      std::isfinite(value) ? QColor(0xFFE14D) : QColor(ValueColours().at(value)));
        }
    }
}

void paintRing(QPainter& painter, const QPointF& centre, double radius, const QColor& colour) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    for (const QPen& pen : {QPen(Qt::black, 4), QPen(colour, 2)}) {
        painter.setPen(pen);
        painter.drawEllipse(centre, radius, radius);
    }
    painter.restore();
}

} // namespace loupe
