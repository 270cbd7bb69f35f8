#include "ui/model/model_outputs.h"

#include "core/jobs/model/model_figure.h"
#include "ui/model/difference_list.h"
#include "ui/model/graph_view.h"
#include "ui/model/layer_table.h"
#include "ui/shell/file_set.h"
#include "ui/tensor/tensor_exports.h"

#include <QFileInfo>

namespace loupe {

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
    request.depth = 0;
    for (const Drawing::Box& box : view.scene().drawing->boxes) {
        const Part& part = result.network->parts[box.part];
        const bool showsOne = part.kind == Part::Kind::Repeat && !folding.showsAll(box.part);
        if (box.isOpen) {
            request.opened.push_back(
                showsOne ? result.network->parts[part.children[folding.memberOf(box.part)]].name : part.name);
        }
    }
    return request;
}

} // namespace loupe
