#include "app/engine_start.h"
#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/jobs/saliency/saliency_picture.h"
#include "core/jobs/saliency/saliency_series.h"

#include <cmath>

namespace loupe {
namespace {

void printFound(const SaliencyResult& result) {
    const Explanation& explanation = result.explanation;
    std::vector<std::vector<std::string>> rows;
    const bool isSegmented = explanation.task == Task::Segmentation;
    for (const auto& [index, label, figure] :
         isSegmented ? explanation.found.segments : explanation.predictions) {
        rows.push_back({formatOutput(explanation.task, figure) + (isSegmented ? " of the pixels" : ""),
                        std::to_string(index), label, ""});
    }
    if (explanation.task == Task::Detection) {
        rows.clear();
    }
    for (const Detection& detection : explanation.found.detections) {
        const auto& [index, label, probability] = detection.prediction;
        const auto [left, top, right, bottom] = result.boxInPhoto(detection.box);
        rows.push_back({formatOutput(explanation.task, probability), std::to_string(index), label,
                        fmt::format("box {}: x {} to {}, y {} to {}", rows.size(), std::lround(left),
                                    std::lround(right), std::lround(top), std::lround(bottom))});
    }
    printTable(rows, "rrll", "  ");
}

void printExplanation(const SaliencyResult& result) {
    const Explanation& explanation = result.explanation;
    printLine(printable(result.request.images.front()));
    printFound(result);
    printLine(printable(fmt::format("  {}{}, in {:.2f} s", titleOfMap(explanation, result.request),
                                    explanation.layer.empty() ? "" : " at " + explanation.layer,
                                    explanation.seconds)));
    if (result.faithfulness) {
        for (const auto& [trust, text] : result.faithfulness->findings()) {
            printLine(fmt::format("  {:8}  {}", kTrustNames.at(static_cast<std::size_t>(trust)), text));
        }
    } else if (explanation.completeness) {
        printLine(fmt::format("  It adds up to {:.4g}, of the {:.4g} that the picture adds to the score",
                              explanation.completeness->sum, explanation.completeness->expected));
    }
    for (const std::string& written : {result.request.output, result.request.raw}) {
        if (!written.empty()) {
            printLine("  wrote " + printable(written));
        }
    }
    printLine();
}

void printLayers(const std::string& image, const LayerSurvey& survey) {
    std::vector<std::vector<std::string>> rows{{image, "Shape", "Min", "Max", "Mean", "Std", "Zeros", ""}};
    for (const LayerStatistics& layer : survey.layers) {
        const std::string remark = layer.name == survey.usualLayer ? "a CAM's default" : "";
        rows.push_back({layer.name, formatShape(layer.shape), formatNumber(layer.statistics.least()),
                        formatNumber(layer.statistics.most()), formatNumber(layer.statistics.mean()),
                        formatNumber(layer.statistics.deviation()),
                        fmt::format("{:.0f}%", 100 * layer.statistics.zeroShare()),
                        layer.statistics.nonFiniteCount() > 0
                            ? formatCount(layer.statistics.nonFiniteCount()) + " not finite"
                            : remark});
    }
    printTable(rows, "llrrrrrl");
    if (!survey.firstNonFinite.empty()) {
        printLine(printable("NaN or infinity first appears in " + survey.firstNonFinite + '.'));
    }
    printLine();
}

void printModel(const SaliencyModel& model, bool nothingWritten) {
    const ClassifierFacts& classifier = model.classifier;
    printLine(fmt::format("{}: {}, {}, on {}. Change any of these with --assume NAME=VALUE:",
                          printable(classifier.architecture), classifier.describeOutputs(),
                          formatCount(classifier.parameters, "parameter"), deviceName(classifier.device)));
    printAssumptions(model.assumptions, "  ");
    if (model.fit &&
        (model.fit->verdict == Fit::Verdict::Good || model.fit->verdict == Fit::Verdict::Loose)) {
        printLine("  " + model.fit->describe()); // a bad one is a warning
    }
    if (nothingWritten) {
        printLine("\nAdd -o OUT.png to save the picture with its map.");
    }
}

void printImageResult(const SaliencyResult& result, std::optional<std::int64_t> trueClass,
                      const std::vector<std::string>& modelWarnings, bool asJson) {
    const std::string& image = result.request.images.front();
    for (const std::string& warning : result.warnings()) {
        printWarnings({fmt::format("{}: {}", image, warning)});
    }
    if (asJson) {
        printJson(jsonOf(result, trueClass, modelWarnings));
    } else if (result.layers) {
        printLayers(image, *result.layers);
    } else {
        printExplanation(result);
    }
}

std::size_t rankOfTruth(const Explanation& explanation, std::int64_t trueClass) {
    std::vector<double> scores(explanation.logits.begin(), explanation.logits.end());
    if (scores.size() == 1 && explanation.task == Task::Classes) { // one logit speaks for class 1
        scores.insert(scores.begin(), 0.0);
    }
    return rankOfClass(scores, trueClass);
}

} // namespace

ExitStatus saliencyInTerminal(const SaliencyRequest& given, bool asJson) {
    SaliencyRequest request = given;
    request.modelOptions.mayRunScript = true; // to name it on the command line is to trust it
    request.modelOptions.mayRunPython = true;
    startEngine();
    const Progress progress = terminalProgress();
    const SaliencySeries series(request, progress);
    printWarnings(series.warnings());

    Accuracy accuracy;
    ManyItems counter("Image", series.size(), progress);
    for (std::size_t place = 0; place < series.size(); ++place) {
        try {
            const SaliencyResult result = series.explainImage(place, counter.next());
            const std::optional<std::int64_t> trueClass = series.trueClassOf(place);
            printImageResult(result, trueClass, series.warnings(), asJson);
            if (trueClass && !request.listsLayers) {
                accuracy.add(rankOfTruth(result.explanation, *trueClass));
            } else {
                ++accuracy.withoutClass;
            }
        } catch (const Error& error) {
            if (error.kind() == Error::Kind::EngineStopped) {
                throw;
            }
            printError(error); // one bad picture does not stop the rest
            ++accuracy.unread;
        }
    }
    if (accuracy.unread < series.size() && !asJson) {
        if (accuracy.judged > 0) {
            printLine("By the names of their folders: " + accuracy.summary() + ".\n");
        }
        printModel(series.model(), request.output.empty() && request.raw.empty() && !request.listsLayers);
    }
    return accuracy.unread > 0 ? BadInput : Done;
}

} // namespace loupe
