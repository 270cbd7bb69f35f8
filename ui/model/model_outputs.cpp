#include "ui/model/model_outputs.h"

#include "core/jobs/model/model_figure.h"
#include "ui/model/difference_list.h"
#include "ui/model/graph_view.h"
#include "ui/model/layer_table.h"
#include "ui/shell/file_set.h"
#include "ui/tensor/tensor_exports.h"

#include <QFileInfo>

namespace loupe {
namespace {

/// The most levels in which every module is open.
int levelsOpenIn(const Network& network, const std::vector<Drawing::Box>& boxes) {
    const int deepest = std::ranges::max(boxes, {}, &Drawing::Box::depth).depth;
    for (int depth = 0; depth < deepest; ++depth) {
        const Folding deeper = Folding::toDepth(network, depth + 1);
        if (std::ranges::any_of(
                boxes, [&](const Drawing::Box& box) { return !box.isOpen && deeper.isOpen(box.part); })) {
            return depth;
        }
    }
    return deepest;
}

} // namespace

std::vector<Export> modelExports(const ModelResult& result, const GraphView& view,
                                 const DifferenceList& differences, TensorPane& pane) {
    const QString stem = QFileInfo(QString::fromStdString(result.request.model)).completeBaseName();
    const auto prepareDrawing = [&view](Export& prepared, QWidget*) {
        prepared.write = [scene = view.scene()](const Exporting& to) { writeFigure(scene, to.path); };
    };
    std::vector<Export> all{{.title = QObject::tr("Drawing (SVG, PDF, PNG)"),
                             .suggestedName = stem + ".svg",
                             .prepare = prepareDrawing,
                             .otherSuffixes = {"pdf", "png"}},
                            textExport(QObject::tr("Table of layers (CSV)"), stem + "-layers.csv",
                                       [network = result.network] { return layersAsCsv(*network); })};
    if (result.evidence.pairing) {
        all.push_back(textExport(QObject::tr("Table of differences (CSV)"), stem + "-differences.csv",
                                 [&differences] { return differences.csv(); }));
    }
    std::ranges::move(tensorExports(pane), std::back_inserter(all));
    return all;
}

ModelRequest requestOnShow(const ModelResult& result, const GraphView& view) {
    ModelRequest request = result.request;
    const Folding& folding = view.folding();
    if (folding == foldingFor(result)) {
        return request;
    }
    const Network& network = *result.network;
    const std::vector<Drawing::Box>& boxes = view.scene().drawing->boxes;
    request.opened.clear();
    request.depth = levelsOpenIn(network, boxes);
    const Folding byDepth = Folding::toDepth(network, request.depth);
    for (const Drawing::Box& box : boxes) {
        const Part& part = network.parts[box.part];
        const bool showsOne = part.kind == Part::Kind::Repeat && !folding.showsAll(box.part);
        const bool isUsual = !folding.showsAll(box.part) && folding.memberOf(box.part) == 0;
        if (box.isOpen && !(byDepth.isOpen(box.part) && isUsual)) {
            request.opened.push_back(showsOne ? network.parts[part.children[folding.memberOf(box.part)]].name
                                              : part.name);
        }
    }
    return request;
}

} // namespace loupe
