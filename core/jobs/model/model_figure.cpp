#include "core/jobs/model/model_figure.h"

#include <QPainter>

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

void writeFigure(const GraphScene& scene, const Path& output) {
    const QRectF page = pageOf(scene);
    const auto paint = [&](QPainter& painter, double scale) {
        const SceneColours colours;
        painter.translate(-page.topLeft());
        painter.fillRect(page, colours.background);
        paintScene(painter, scene, colours, page, /*zoom=*/std::max(scale, 3.0));
        painter.setRenderHint(QPainter::Antialiasing);
        paintLegend(painter, scene, colours, {0, scene.bounds().bottom() + kFigureMargin});
    };
    writeDrawing({.title = "The layers of a network",
                  .size = page.size(),
                  .paint = paint,
                  .adviceIfTooLarge = "Close some modules, or write .svg or .pdf."},
                 output);
}

} // namespace loupe
