#include "ui/saliency/saliency_outputs.h"

#include "core/base/csv.h"
#include "core/base/output_file.h"
#include "core/checkpoint/formats/npy.h"
#include "ui/widgets/parts.h"

#include <fmt/format.h>

#include <QFileInfo>

namespace loupe {
namespace {

QString outputStem(const SaliencyMaps::Result& result) {
    return QFileInfo(result.subject->picture()).completeBaseName() + '-' +
           shown(result.explanation.method().id);
}

std::string predictionsAsCsv(const Explanation& explanation) {
    std::string csv =
        csvLine({"index", "label", explanation.task == Task::Regression ? "value" : "probability"});
    for (const auto& [index, label, probability] : explanation.predictions) {
        csv += csvLine({std::to_string(index), label, fmt::format("{}", probability)});
    }
    return csv;
}

} // namespace

std::vector<Export> saliencyExports(const std::shared_ptr<const SaliencyMaps::Result>& result,
                                    const OverlayStyle& style) {
    const QString stem = outputStem(*result);
    return {
        {QObject::tr("Picture with its map (PNG)"), stem + ".png",
         [result, style](const Exporting& to) {
             writeFile(to.path, encodePng(renderOverlay(result->subject->input().input.seen,
                                                        result->explanation.heat, style)));
         }},
        {QObject::tr("Raw map (NumPy)"), stem + ".npy",
         [result](const Exporting& to) { writeFile(to.path, encodeNpy(result->explanation.raw)); }},
        {QObject::tr("Predictions (CSV)"),
         QFileInfo(result->subject->picture()).completeBaseName() + "-predictions.csv",
         [result](const Exporting& to) { writeFile(to.path, predictionsAsCsv(result->explanation)); }},
    };
}

SaliencyRequest requestOf(const SaliencyMaps::Result& result, const OverlayStyle& style) {
    SaliencyRequest request = result.subject->prepared.request;
    request.options = result.options;
    request.options.target = std::to_string(result.explanation.target.index);
    request.options.layer = result.explanation.layer;
    request.style = style;
    request.output = "./" + outputStem(result).toStdString() + ".png";
    return request;
}

} // namespace loupe
