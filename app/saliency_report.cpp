#include "app/saliency_report.h"

#include "app/assumed.h"
#include "app/terminal.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <array>

namespace loupe {
namespace {

JsonLine pathOrNull(const Path& path) {
    return path.empty() ? JsonLine() : JsonLine(path.string());
}

JsonLine explanationAsJson(const SaliencyModel& model, const SaliencyFiles& files, const SaliencyInput& input,
                           const Explanation& explanation) {
    JsonLine predictions = JsonLine::array();
    for (const auto& [index, label, probability] : explanation.predictions) {
        predictions.push_back({{"index", index}, {"label", label}, {"probability", nullptr}});
        predictions.back()[explanation.task == Task::Regression ? "value" : "probability"] = probability;
    }
    std::vector<Assumption> assumptions = model.assumptions;
    std::erase_if(assumptions, [&](const Assumption& each) { return !input.photo && isAboutPictures(each); });
    JsonLine result{{"image", files.image.string()},
                    {"architecture", model.classifier.architecture},
                    {"device", deviceName(model.classifier.device)},
                    {"method", explanation.method().id},
                    {"task", kTaskNames.at(static_cast<std::size_t>(explanation.task))},
                    {"score", explanation.score},
                    {"target", explanation.target.index},
                    {"target_label", explanation.target.label},
                    {"layer", explanation.layer.empty() ? JsonLine() : JsonLine(explanation.layer)},
                    {"predictions", predictions},

                    {"output", pathOrNull(files.picture)},
                    {"raw", pathOrNull(files.raw)},
                    {"seconds", explanation.seconds},
                    {"logits", explanation.logits}};
    addAssumptions(assumptions, result);
    return result;
}

constexpr std::array kTrustNames{"good", "doubtful", "bad"};

JsonLine completenessAsJson(const Completeness& completeness) {
    return {{"sum", completeness.sum},
            {"expected", completeness.expected},
            {"gap", completeness.sum - completeness.expected}};
}

JsonLine faithfulnessAsJson(const Faithfulness& tested) {
    const auto curve = [](const ProbabilityCurve& of) {
        return JsonLine{{"auc", ProbabilityCurve::areaUnder(of.byMap)},
                        {"random_auc", ProbabilityCurve::areaUnder(of.atRandom)},
                        {"curve", of.byMap},
                        {"random_curve", of.atRandom}};
    };
    JsonLine object{{"deletion", curve(tested.deletion)},
                    {"insertion", curve(tested.insertion)},
                    {"randomisation", JsonLine::array()},
                    {"completeness", completenessAsJson(tested.completeness)}};
    for (const RandomisedStage& stage : tested.randomised) {
        object["randomisation"].push_back({{"layer", stage.fromLayer}, {"correlation", stage.correlation}});
    }
    for (const auto& [trust, text] : tested.findings()) {
        object["findings"].push_back(
            {{"trust", kTrustNames.at(static_cast<std::size_t>(trust))}, {"text", text}});
    }
    return object;
}

void printExplanation(const ImageResult& result) {
    const SaliencyFiles& files = result.files;
    const Explanation& explanation = result.explanation;
    printLine(printable(files.image.string()));
    std::vector<std::vector<std::string>> rows;
    for (const auto& [index, label, probability] : explanation.predictions) {
        rows.push_back({formatOutput(explanation.task, probability), std::to_string(index), label});
    }
    printTable(rows, "rrl", "  ");
    printLine(printable(fmt::format(
        "  {} for {}{}, in {:.2f} s", explanation.method().title, inQuotes(explanation.target.label),
        explanation.layer.empty() ? "" : " at " + explanation.layer, explanation.seconds)));
    if (result.faithfulness) {
        for (const auto& [trust, text] : result.faithfulness->findings()) {
            printLine(fmt::format("  {:8}  {}", kTrustNames.at(static_cast<std::size_t>(trust)), text));
        }
    } else if (explanation.completeness) {
        printLine(fmt::format("  It adds up to {:.4g}, of the {:.4g} that the picture adds to the score",
                              explanation.completeness->sum, explanation.completeness->expected));
    }
    for (const Path& written : {files.picture, files.raw}) {
        if (!written.empty()) {
            printLine("  wrote " + printable(written.string()));
        }
    }
    printLine();
}

} // namespace

void reportExplanation(const SaliencyModel& model, const ImageResult& result, bool asJson) {
    const auto& [files, trueClass, input, explanation, faithfulness] = result;
    std::vector<std::string> warnings = input.photo ? input.photo->notes : std::vector<std::string>();
    warnings.insert(warnings.end(), explanation.warnings.begin(), explanation.warnings.end());
    for (const std::string& warning : warnings) {
        printWarnings({fmt::format("{}: {}", files.image.string(), warning)});
    }
    if (!asJson) {
        return printExplanation(result);
    }
    warnings.insert(warnings.begin(), model.warnings.begin(), model.warnings.end());
    JsonLine object = explanationAsJson(model, files, input, explanation);
    if (trueClass) {
        object["true_class"] = *trueClass;
    }
    if (explanation.completeness) {
        object["completeness"] = completenessAsJson(*explanation.completeness);
    }
    if (faithfulness) {
        object["faithfulness"] = faithfulnessAsJson(*faithfulness);
    }
    object["warnings"] = warnings;
    printJson(object);
}

void reportLayers(const Path& image, const LayerSurvey& survey, bool asJson) {
    JsonLine object{{"image", image.string()},
                    {"default_layer", pathOrNull(survey.usualLayer)},
                    {"first_non_finite", pathOrNull(survey.firstNonFinite)}};
    std::vector<std::vector<std::string>> rows{
        {image.string(), "Shape", "Min", "Max", "Mean", "Std", "Zeros", ""}};
    for (const LayerStatistics& layer : survey.layers) {
        object["layers"].push_back({{"name", layer.name},
                                    {"shape", layer.shape},
                                    {"min", layer.least},
                                    {"max", layer.most},
                                    {"mean", layer.mean},
                                    {"std", layer.deviation},
                                    {"zero_fraction", layer.zeroShare},
                                    {"non_finite_count", layer.nonFinite}});
        const std::string remark = layer.name == survey.usualLayer ? "a CAM's default" : "";
        rows.push_back({layer.name, formatShape(layer.shape), formatNumber(layer.least),
                        formatNumber(layer.most), formatNumber(layer.mean), formatNumber(layer.deviation),
                        fmt::format("{:.0f}%", 100 * layer.zeroShare),
                        layer.nonFinite > 0 ? formatCount(layer.nonFinite) + " not finite" : remark});
    }
    if (asJson) {
        return printJson(object);
    }
    printTable(rows, "llrrrrrl");
    printLine(survey.firstNonFinite.empty()
                  ? ""
                  : printable("NaN or infinity first appears in " + survey.firstNonFinite + '.') + '\n');
}

void reportModel(const SaliencyModel& model, bool nothingWritten) {
    const ClassifierFacts& classifier = model.classifier;
    printLine(fmt::format("{}: {}, {}, on {}. Change any of these with --assume NAME=VALUE:",
                          printable(classifier.architecture), classifier.describeOutputs(),
                          formatCount(classifier.parameters, "parameter"), deviceName(classifier.device)));
    printAssumptions(model.assumptions, "  ");
    if (nothingWritten) {
        printLine("\nAdd -o OUT.png to save the picture with its map.");
    }
}

} // namespace loupe
