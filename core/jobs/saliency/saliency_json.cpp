#include "core/base/lists.h"
#include "core/jobs/saliency/saliency_job.h"

namespace loupe {
namespace {

JsonLine textOrNull(const std::string& text) {
    return text.empty() ? JsonLine() : JsonLine(text);
}

void addFound(const SaliencyResult& explained, JsonLine& result) {
    const Found& found = explained.explanation.found;
    const SaliencyRequest& request = explained.request;
    for (const Detection& detection : found.detections) {
        const auto& [index, label, probability] = detection.prediction;
        const auto [left, top, right, bottom] = explained.boxInPhoto(detection.box);
        result["detections"].push_back({{"index", index},
                                        {"label", label},
                                        {"probability", probability},
                                        {"box", {left, top, right, bottom}}});
    }
    for (const auto& [index, label, share] : found.segments) {
        result["segments"].push_back({{"index", index}, {"label", label}, {"share", share}});
    }
    if (explained.explanation.task == Task::Detection) {
        result["box"] = found.box;
    } else if (explained.explanation.task == Task::Embedding) {
        result["like"] = request.like;
    } else if (const std::optional<PixelRect>& region = request.options.region) {
        result["region"] = {region->left, region->top, region->size.width, region->size.height};
    }
}

JsonLine explanationAsJson(const SaliencyResult& explained) {
    const SaliencyModel& model = *explained.model;
    const Explanation& explanation = explained.explanation;
    JsonLine predictions = JsonLine::array();
    for (const auto& [index, label, probability] : explanation.predictions) {
        predictions.push_back({{"index", index}, {"label", label}, {"probability", nullptr}});
        predictions.back()[givesValues(explanation.task) ? "value" : "probability"] = probability;
    }
    std::vector<Assumption> assumptions = model.assumptions;
    std::erase_if(assumptions,
                  [&](const Assumption& each) { return !explained.input->photo && isAboutPictures(each); });
    JsonLine result{{"image", explained.request.images.front()},
                    {"architecture", model.classifier.architecture},
                    {"device", deviceName(model.classifier.device)},
                    {"input_shape", model.recipe.layout.shapeOf(explained.input->input.values.shape)},
                    {"method", explanation.method().id},
                    {"task", nameOf(explanation.task)},
                    {"score", explanation.score},
                    {"target", explanation.target.index},
                    {"target_label", explanation.target.label},
                    {"layer", textOrNull(explanation.layer)},
                    {"predictions", predictions},
                    {"output", textOrNull(explained.request.output)},
                    {"raw", textOrNull(explained.request.raw)},
                    {"seconds", explanation.seconds},
                    {"logits", explanation.logits}};
    addFound(explained, result);
    addAssumptions(assumptions, result);
    if (model.fit && model.fit->verdict != Fit::Verdict::Unmeasured) {
        result["fit"] = {{"verdict", kFitNames.at(static_cast<std::size_t>(model.fit->verdict))},
                         {"misfit", model.fit->misfit}};
    }
    return result;
}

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
    JsonLine object{
        {"deletion", curve(tested.deletion)},
        {"insertion", curve(tested.insertion)},
        {"randomisation", JsonLine::array()},
        {"completeness", tested.completeness ? completenessAsJson(*tested.completeness) : JsonLine()}};
    object["insertion"]["start"] = tested.insertsIntoBlank ? "blank" : "blurred";
    object["deletion"]["decisive_share"] = decisiveShare(tested.earlyDeletion, tested.deletion.byMap);
    for (const RandomisedStage& stage : tested.randomised) {
        object["randomisation"].push_back({{"layer", stage.fromLayer},
                                           {"correlation", stage.correlation},
                                           {"blank", stage.heat.isBlank()}});
    }
    object["rivals"] = JsonLine::array();
    for (const RivalMap& rival : tested.rivals) {
        object["rivals"].push_back({{"method", rival.methodId},
                                    {"deletion_auc", ProbabilityCurve::areaUnder(rival.deletion)},
                                    {"decisive_share", decisiveShare(rival.earlyDeletion, rival.deletion)}});
    }
    for (const auto& [trust, text] : tested.findings()) {
        object["findings"].push_back(
            {{"trust", kTrustNames.at(static_cast<std::size_t>(trust))}, {"text", text}});
    }
    return object;
}

JsonLine layersAsJson(const std::string& image, const LayerSurvey& survey) {
    JsonLine object{{"image", image},
                    {"default_layer", textOrNull(survey.usualLayer)},
                    {"first_non_finite", textOrNull(survey.firstNonFinite)}};
    for (const LayerStatistics& layer : survey.layers) {
        object["layers"].push_back({{"name", layer.name},
                                    {"shape", layer.shape},
                                    {"min", layer.statistics.least()},
                                    {"max", layer.statistics.most()},
                                    {"mean", layer.statistics.mean()},
                                    {"std", layer.statistics.deviation()},
                                    {"zero_fraction", layer.statistics.zeroShare()},
                                    {"non_finite_count", layer.statistics.nonFiniteCount()}});
    }
    return object;
}

} // namespace

JsonLine jsonOf(const SaliencyResult& result, std::optional<std::int64_t> trueClass,
                std::vector<std::string> warnings) {
    if (result.layers) {
        return layersAsJson(result.request.images.front(), *result.layers);
    }
    JsonLine object = explanationAsJson(result);
    if (trueClass) {
        object["true_class"] = *trueClass;
    }
    if (result.explanation.completeness) {
        object["completeness"] = completenessAsJson(*result.explanation.completeness);
    }
    if (result.faithfulness) {
        object["faithfulness"] = faithfulnessAsJson(*result.faithfulness);
    }
    append(warnings, result.warnings());
    object["warnings"] = warnings;
    return object;
}

} // namespace loupe
