#include "core/jobs/model/model_figure.h"

#include "core/base/output_file.h"
#include "core/image/qt/picture_file.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace loupe {
namespace {

constexpr double kFigureMargin = 14;

QRectF pageOf(const GraphScene& scene) {
    QRectF page = scene.bounds();
    if (scene.tint != Tint::Kind) {
        page |= QRectF(QPointF(0, page.bottom() + kFigureMargin), kLegendSize);
    }
    return page.adjusted(-kFigureMargin, -kFigureMargin, kFigureMargin, kFigureMargin);
}

void paintFigure(QPaintDevice& device, const GraphScene& scene, double scale) {
    const QRectF page = pageOf(scene);
    const SceneColours colours;
    QPainter painter(&device);
    painter.scale(scale, scale);
    painter.translate(-page.topLeft());
    painter.fillRect(page, colours.background);
    paintScene(painter, scene, colours, page, /*zoom=*/std::max(scale, 3.0));
    painter.setRenderHint(QPainter::Antialiasing);
    paintLegend(painter, scene, colours, {0, scene.bounds().bottom() + kFigureMargin});
}

std::string figureAsPng(const GraphScene& scene) {
    constexpr double kPrintScale = 3;
    constexpr double kLongestSide = 32'000;
    constexpr double kMostPixels = 80e6;
    const QSizeF size = pageOf(scene).size();
    const double scale = std::min({kPrintScale, kLongestSide / std::max(size.width(), size.height()),
                                   std::sqrt(kMostPixels / size.width() / size.height())});
    if (scale < 1) {
        throw Error(fmt::format("at {:.0f} × {:.0f} pixels the drawing is too large for a picture",
                                size.width(), size.height()),
                    "Close some modules, or write .svg or .pdf.");
    }
    QImage image((size * scale).toSize(), QImage::Format_RGB32);
    image.fill(Qt::white);
    paintFigure(image, scene, scale);
    return encodePng(image);
}

std::string figureAsSvg(const GraphScene& scene) {
    QBuffer buffer;
    QSvgGenerator svg;
    svg.setOutputDevice(&buffer);
    svg.setResolution(96);
    svg.setSize(pageOf(scene).size().toSize());
    svg.setViewBox(QRectF({}, pageOf(scene).size()));
    svg.setTitle("The layers of a network");
    svg.setDescription({});
    paintFigure(svg, scene, 1);
    return buffer.buffer()
        .replace(R"(font-family="Inter")", R"(font-family="Inter, Helvetica, Arial, sans-serif")")
        .toStdString();
}

std::string figureAsPdf(const GraphScene& scene) {
    constexpr double kLongestPage = 14'400; // in points, as readers allow
    constexpr double kPointsInPixel = 0.75;
    const QSizeF size = pageOf(scene).size();
    const double scale = std::min(kPointsInPixel, kLongestPage / std::max(size.width(), size.height()));
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter pdf(&buffer);
    pdf.setCreator("tensorloupe");
    pdf.setResolution(72);
    pdf.setPageSize(
        QPageSize((size * scale).expandedTo({1, 1}), QPageSize::Point, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    paintFigure(pdf, scene, scale);
    return buffer.data().toStdString();
}

} // namespace

Folding foldingFor(const ModelResult& result) {
    const Network& network = *result.network;
    const bool isUsual = result.request.depth == ModelRequest::kUsualDepth;
    Folding folding = isUsual ? Folding::usual(network) : Folding::toDepth(network, result.request.depth);
    if (const std::vector<Mark> marks = result.marks(); isUsual && !marks.empty()) {
        folding.reveal(network, marks.front().part);
    }
    for (const std::string& name : result.request.opened) {
        const int part = network.partOfLayer(name);
        if (part < 0) {
            std::vector<std::string> names;
            std::ranges::transform(network.layers, std::back_inserter(names), &LayerRow::name);
            throw Error("the model has no module named " + inQuotes(name), suggestNearest(name, names),
                        "--open");
        }
        folding.reveal(network, part);
        folding.setOpen(network, part, true);
        if (network.parts[part].kind == Part::Kind::Repeat) {
            folding.setShowsAll(network, part, true);
        }
    }
    return folding;
}

GraphScene sceneOf(const ModelResult& result, const Folding& folding) {
    GraphScene scene{.network = result.network,
                     .tint = result.evidence.serves(result.tint()) ? result.tint() : Tint::Kind,
                     .marks = result.marks()};
    scene.figures = figuresOf(scene.tint, *result.network, result.evidence);
    scene.draw(folding);
    return scene;
}

void refuseOtherFigure(const Path& output) {
    const std::string extension = lowerCase(output.extension().string());
    if (extension != ".svg" && extension != ".pdf" && extension != ".png") {
        throw Error("a drawing is written as .svg, .pdf or .png", "Change its extension.", output);
    }
}

void writeFigure(const GraphScene& scene, const Path& output) {
    refuseOtherFigure(output);
    const std::string extension = lowerCase(output.extension().string());
    const auto encode = extension == ".svg" ? figureAsSvg : extension == ".pdf" ? figureAsPdf : figureAsPng;
    writeFile(output, blaming(output, [&] { return encode(scene); }));
}

} // namespace loupe
