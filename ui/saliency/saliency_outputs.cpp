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
    return QFileInfo(result.subject->picture).completeBaseName() + '-' +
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
             writeFile(to.path, encodePng(renderOverlay(result->subject->input.input.seen,
                                                        result->explanation.heat, style)));
         }},
        {QObject::tr("Raw map (NumPy)"), stem + ".npy",
         [result](const Exporting& to) { writeFile(to.path, encodeNpy(result->explanation.raw)); }},
        {QObject::tr("Predictions (CSV)"),
         QFileInfo(result->subject->picture).completeBaseName() + "-predictions.csv",
         [result](const Exporting& to) { writeFile(to.path, predictionsAsCsv(result->explanation)); }},
    };
}

QStringList saliencyCommandLine(const SaliencyMaps::Result& result, const OverlayStyle& style) {
    const Explanation& explanation = result.explanation;
    QStringList arguments{"saliency",
                          result.subject->model.source,
                          result.subject->picture,
                          "--method",
                          shown(explanation.method().id),
                          "--target",
                          QString::number(explanation.target.index)};
    if (!explanation.layer.empty()) {
        arguments << "--layer" << shown(explanation.layer);
    }
    for (const MethodSetting& setting : methodSettings()) {
        if (explanation.method().takes(setting) &&
            result.options.*setting.value != SaliencyOptions().*setting.value) {
            arguments << "--" + shown(setting.name) << QString::number(result.options.*setting.value);
        }
    }
    for (const auto& [name, value] : result.subject->model.options.overrides) {
        arguments << "--assume" << QString::fromStdString(fmt::format("{}={}", name, value));
    }
    if (result.subject->model.options.device != Device::Auto) {
        arguments << "--device" << shown(deviceName(result.subject->model.options.device));
    }
    if (result.subject->stretch) {
        arguments << "--stretch";
    }
    if (style.colours != OverlayStyle().colours) {
        arguments << "--colours" << shown(style.colours->name());
    }
    if (!qFuzzyCompare(style.opacity, OverlayStyle::kUsualOpacity)) {
        arguments << "--opacity" << QString::number(style.opacity);
    }
    return arguments << "-o" << "./" + outputStem(result) + ".png";
}

} // namespace loupe
