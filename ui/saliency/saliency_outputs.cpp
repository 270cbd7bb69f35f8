#include "ui/saliency/saliency_outputs.h"

#include "core/base/csv.h"
#include "core/base/output_file.h"
#include "core/checkpoint/formats/npy.h"
#include "core/jobs/saliency/saliency_picture.h"
#include "ui/widgets/parts.h"

#include <fmt/format.h>

#include <QFileInfo>

namespace loupe {
namespace {

QString outputStem(const SaliencyMaps::Result& result) {
    return QFileInfo(result.subject->picture()).completeBaseName() + '-' +
           shown(result.explanation.method().id);
}

std::string foundAsCsv(const SaliencyResult& prepared, const Found& found) {
    std::string csv = found.detections.empty()
                          ? csvLine({"index", "label", "share"})
                          : csvLine({"index", "label", "probability", "x0", "y0", "x1", "y1"});
    const auto cellsOf = [](const Prediction& each) {
        return CsvRow{std::to_string(each.index), each.label, fmt::format("{}", each.probability)};
    };
    for (const Prediction& segment : found.segments) {
        csv += csvLine(cellsOf(segment));
    }
    for (const Detection& detection : found.detections) {
        CsvRow cells = cellsOf(detection.prediction);
        const auto [left, top, right, bottom] = prepared.boxInPhoto(detection.box);
        for (const double edge : {left, top, right, bottom}) {
            cells.push_back(fmt::format("{:.2f}", edge));
        }
        csv += csvLine(cells);
    }
    return csv;
}

std::string predictionsAsCsv(const SaliencyResult& prepared, const Explanation& explanation) {
    if (!isOneRow(explanation.task)) {
        return foundAsCsv(prepared, explanation.found);
    }
    std::string csv = csvLine({"index", "label", givesValues(explanation.task) ? "value" : "probability"});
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
             writeFile(to.path, encodePng(renderExplanation(result->subject->input().input.seen,
                                                            result->explanation, result->options, style)));
         }},
        {QObject::tr("Raw map (NumPy)"), stem + ".npy",
         [result](const Exporting& to) {
             writeFile(to.path, encodeNpy(result->subject->prepared.rawMapOf(result->explanation)));
         }},
        {QObject::tr("Predictions (CSV)"),
         QFileInfo(result->subject->picture()).completeBaseName() + "-predictions.csv",
         [result](const Exporting& to) {
             writeFile(to.path, predictionsAsCsv(result->subject->prepared, result->explanation));
         }},
    };
}

SaliencyRequest requestOf(const SaliencyMaps::Result& result, const OverlayStyle& style) {
    SaliencyRequest request = result.subject->prepared.request;
    request.options = result.options;
    if (result.explanation.task != Task::Embedding && result.explanation.task != Task::Detection) {
        request.options.target = std::to_string(result.explanation.target.index);
    }
    // They may have been measured on another picture.
    request.modelOptions.overrides.merge(Overrides(result.subject->model().overruled));
    request.options.layer = result.explanation.layer;
    request.style = style;
    request.output = "./" + outputStem(result).toStdString() + ".png";
    return request;
}

} // namespace loupe
