#include "core/jobs/saliency/saliency_figure.h"

#include "core/base/text.h"
#include "core/jobs/drawing_file.h"
#include "core/jobs/saliency/saliency_picture.h"
#include "core/saliency/folder/judged_picture.h"

#include <QPainter>

namespace loupe {
namespace {

constexpr double kGridMargin = 16;
constexpr double kFigureGap = 10;
constexpr double kFigureCell = 200;
constexpr double kFigureLine = 16;
constexpr double kFigureHeading = 2 * kFigureLine + 6;
constexpr double kFigureCaption = 2 * kFigureLine + 8;
constexpr double kFigureScale = 36;
/// Of all the cells together, and of a cell's longer side at the least.
constexpr double kMostFigurePixels = 100e6;
constexpr int kFewestCellPixels = 600;

struct FigureCell {
    Heat heat;
    QPainterPath outline; ///< in shares of the sides
    std::string caption;
    Corners seen;
};

struct FigureRow {
    std::string picture;
    std::vector<FigureCell> cells;
    QSize pixels; ///< of what the first model saw, in the photo
};

QString figureText(std::string_view text) {
    return QString::fromStdString(printable(text));
}

std::string captionOf(const SaliencyResult& result) {
    const Explanation& map = result.explanation;
    if (map.task == Task::Segmentation) {
        const Prediction own = judgePicture(*result.model, map, std::nullopt).top;
        return fmt::format("{}, {} of the pixels", own.label, formatOutput(map.task, own.probability));
    }
    return fmt::format("{}, {}", map.target.label, formatOutput(map.task, map.target.probability));
}

FigureRow explainRow(const std::string& picture, const std::vector<FigureColumn>& columns,
                     const Progress& progress) {
    FigureRow row{picture};
    SaliencyResult result;
    for (const auto& [loaded, options] : columns) {
        SaliencyRequest request = loaded.request;
        request.images = {picture};
        request.options = options;
        request.output = request.raw = {};
        request.faithfulness = false;
        // The column before has read the picture already, if it is of the same model.
        result = blaming(
            picture, [&] { return run(request, result.model == loaded.model ? result : loaded, progress); });
        const Explanation& map = result.explanation;
        const PixelSize input = result.input->input.seen.size;
        const Corners seen = seenPartOf(result.input->input);
        row.cells.push_back({map.method().isSigned() ? signedHeatOf(map.raw, map.method().heat) : map.heat,
                             QTransform::fromScale(1.0 / input.width, 1.0 / input.height)
                                 .map(outlineOfTarget(map, options, input)),
                             captionOf(result), seen});
        if (row.pixels.isEmpty()) {
            const PixelSize photo = result.input->photo ? result.input->photo->picture.size : input;
            row.pixels =
                QSizeF(photo.width * (seen.right - seen.left), photo.height * (seen.bottom - seen.top))
                    .toSize()
                    .expandedTo({1, 1});
        }
    }
    return row;
}

class FigurePainter {
public:
    FigurePainter(const std::vector<FigureRow>& rows, const std::vector<FigureColumn>& columns,
                  const OverlayStyle& style)
        : m_rows(rows), m_columns(columns), m_style(style),
          m_mostPixels(static_cast<int>(
              std::sqrt(kMostFigurePixels / static_cast<double>(rows.size() * (columns.size() + 1))))) {}

    QSizeF size() const {
        double height = (2 * kGridMargin) + kFigureHeading + kFigureScale;
        for (const FigureRow& row : m_rows) {
            height += heightOf(row) + kFigureCaption;
        }
        return {leftOf(m_columns.size()) + kFigureCell + kGridMargin, height};
    }

    /// At which the largest photo keeps its pixels.
    double pixelScale() const {
        int longest = kFewestCellPixels;
        for (const FigureRow& row : m_rows) {
            longest = std::max({longest, row.pixels.width(), row.pixels.height()});
        }
        return longest / kFigureCell;
    }

    void paint(QPainter& painter, const Progress& progress) const {
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        paintHeadings(painter);
        double top = kGridMargin + kFigureHeading;
        for (const FigureRow& row : m_rows) {
            progress.report("Drawing the figure", &row - m_rows.data(), m_rows.size());
            paintRow(painter, row, top);
            top += heightOf(row) + kFigureCaption;
        }
        for (std::size_t column = 0; column < m_columns.size(); ++column) {
            paintScale(painter, column, top);
        }
    }

private:
    static double leftOf(std::size_t column) {
        return kGridMargin + (static_cast<double>(column) * (kFigureCell + kFigureGap));
    }
    static double heightOf(const FigureRow& row) {
        return QSizeF(row.pixels).scaled(kFigureCell, kFigureCell, Qt::KeepAspectRatio).height();
    }

    static void write(QPainter& painter, QPointF at, const QString& text, bool isMuted,
                      Qt::Alignment alignment = Qt::AlignHCenter) {
        painter.setPen(isMuted ? QColor(0x56, 0x60, 0x70) : QColor(0x1a, 0x1f, 0x27));
        painter.drawText(QRectF(at, QSizeF(kFigureCell, kFigureLine)),
                         static_cast<int>(alignment | Qt::AlignVCenter),
                         QFontMetricsF(painter.font()).elidedText(text, Qt::ElideMiddle, kFigureCell));
    }

    bool isOfOneFolder() const {
        return std::ranges::all_of(m_rows, [&](const FigureRow& row) {
            return Path(row.picture).parent_path() == Path(m_rows.front().picture).parent_path();
        });
    }

    const Method& methodOf(std::size_t column) const {
        return findMethod(m_columns[column].loaded.completed(m_columns[column].options).method);
    }
    const ColourMap& coloursOf(std::size_t column) const {
        return methodOf(column).isSigned() ? divergingMap(/*dark=*/false) : *m_style.colours;
    }

    void paintHeadings(QPainter& painter) const {
        painter.setFont(drawingFont(13, QFont::DemiBold));
        write(painter, {leftOf(0), kGridMargin}, "Input", false);
        const std::string& first = m_columns.front().loaded.request.model;
        const std::string& last = m_columns.back().loaded.request.model;
        for (std::size_t column = 0; column < m_columns.size(); ++column) {
            const auto& [loaded, options] = m_columns[column];
            painter.setFont(drawingFont(13, QFont::DemiBold));
            write(painter, {leftOf(column + 1), kGridMargin}, figureText(methodOf(column).title), false);
            const std::string& model = loaded.request.model;
            const std::string name = nameBeside(model, first == last ? "" : (model == first ? last : first));
            painter.setFont(drawingFont(11));
            write(painter, {leftOf(column + 1), kGridMargin + kFigureLine},
                  figureText(options.layer.empty() || !methodOf(column).usesLayer
                                 ? name
                                 : name + ", " + options.layer),
                  true);
        }
    }

    QImage photoOf(const FigureRow& row, std::size_t column) const {
        const SaliencyResult& loaded = m_columns[column].loaded;
        const QImage photo = readSeenPart(row.picture, row.cells[column].seen, loaded.model->recipe,
                                          m_mostPixels, loaded.request.stretch);
        // Viewers would blur a small one.
        return photo.scaled(photo.size() * std::max(1, std::min(kFewestCellPixels, m_mostPixels) /
                                                           std::max(photo.width(), photo.height())));
    }

    void paintRow(QPainter& painter, const FigureRow& row, double top) const {
        const QSizeF room(kFigureCell, heightOf(row));
        const auto place = [&](std::size_t column, const QImage& image, const std::string& caption,
                               const std::string& remark) {
            QRectF fitted({}, QSizeF(image.size()).scaled(room, Qt::KeepAspectRatio));
            fitted.moveCenter(QRectF({leftOf(column), top}, room).center());
            painter.drawImage(fitted, image);
            write(painter, {leftOf(column), top + room.height() + 2}, figureText(caption), false);
            write(painter, {leftOf(column), top + room.height() + kFigureLine}, figureText(remark), true);
        };
        painter.setFont(drawingFont(11));
        QImage photo = photoOf(row, 0);
        place(0, photo, Path(row.picture).filename(),
              isOfOneFolder() ? "" : Path(row.picture).parent_path().filename());
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            if (column > 0 && m_columns[column].loaded.model != m_columns[column - 1].loaded.model) {
                photo = photoOf(row, column);
            }
            const FigureCell& cell = row.cells[column];
            // Under a diverging scale the photo's own blues and oranges would read as values.
            const QImage under =
                methodOf(column).isSigned()
                    ? photo.convertToFormat(QImage::Format_Grayscale8).convertToFormat(QImage::Format_RGB32)
                    : photo;
            const double opacity = methodOf(column).isSigned() ? (1 + m_style.opacity) / 2 : m_style.opacity;
            QImage image = withHeatOver(under, cell.heat, {&coloursOf(column), opacity});
            strokeOutline(image, QTransform::fromScale(image.width(), image.height()).map(cell.outline),
                          image.width() / 600.0);
            place(column + 1, image, cell.caption,
                  cell.heat.isBlank()
                      ? "all zero"
                      : fmt::format("scale {:.3g} to {:.3g}", cell.heat.bottom, cell.heat.top));
        }
    }

    void paintScale(QPainter& painter, std::size_t column, double top) const {
        constexpr int kSteps = 256;
        QImage bar(kSteps, 1, QImage::Format_RGB32);
        for (int step = 0; step < kSteps; ++step) {
            bar.setPixel(step, 0, coloursOf(column).at(step / (kSteps - 1.0)));
        }
        const QRectF rect(leftOf(column + 1), top + 4, kFigureCell, 10);
        painter.drawImage(rect, bar.scaled(kSteps, 12));
        painter.setPen(QPen(Qt::gray, 0.5));
        painter.drawRect(rect);
        const bool isSigned = methodOf(column).isSigned();
        const QPointF below = rect.bottomLeft() + QPointF(0, 2);
        write(painter, below, isSigned ? "against" : "low", true, Qt::AlignLeft);
        write(painter, below, isSigned ? "0" : "", true);
        write(painter, below, isSigned ? "for" : "high", true, Qt::AlignRight);
    }

    const std::vector<FigureRow>& m_rows;
    const std::vector<FigureColumn>& m_columns;
    OverlayStyle m_style;
    int m_mostPixels;
};

} // namespace

void checkFigure(const Path& output, std::size_t pictures) {
    refuseOtherFigure(output);
    if (pictures == 0 || pictures > kMostFigureRows) {
        throw Error(fmt::format("a figure holds 1 to {} pictures, and there are {}", kMostFigureRows,
                                formatCount(static_cast<std::int64_t>(pictures))),
                    "Name the pictures to show, or take every Nth with --shard 0/N.", output);
    }
}

void writeSaliencyFigure(const std::vector<std::string>& pictures, const std::vector<FigureColumn>& columns,
                         const OverlayStyle& style, const Path& output, const Progress& progress) {
    checkFigure(output, pictures.size());
    std::vector<FigureRow> rows;
    for (const std::string& picture : pictures) {
        progress.report("Making the figure's maps", rows.size(), pictures.size());
        rows.push_back(explainRow(picture, columns, progress.quiet()));
    }
    const FigurePainter figure(rows, columns, style);
    writeDrawing({"Saliency maps", figure.size(), figure.pixelScale(),
                  [&](QPainter& painter, double) { figure.paint(painter, progress); },
                  "Write it as PDF, or with fewer pictures."},
                 output);
}

} // namespace loupe
