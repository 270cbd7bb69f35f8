#include "core/saliency/saliency_model.h"

#include "core/protocol/engine_model.h"
#include "core/saliency/saliency_calls.h"

namespace loupe {
namespace {

SaliencyOptions withNumberedTarget(const SaliencyModel& model, SaliencyOptions options) {
    if (!model.numberedLabels.empty() && !options.target.empty()) {
        options.target = std::to_string(findClass(model.labels, options.target));
    }
    return options;
}

Explanation withNamedClasses(const SaliencyModel& model, Explanation explanation) {
    if (!model.numberedLabels.empty()) {
        explanation.target.label = model.labels.at(explanation.target.index);
        for (Prediction& prediction : explanation.predictions) {
            prediction.label = model.labels.at(prediction.index);
        }
    }
    return explanation;
}

} // namespace

SaliencyModel loadSaliencyModel(const Path& path, const ModelOptions& options, const Progress& progress) {
    const auto loaded = std::make_shared<EngineModel>();
    return {loaded->load(kLoadClassifier, progress, path, options), loaded};
}

Explanation explain(const SaliencyModel& model, const FloatArray& input, const SaliencyOptions& options,
                    const Progress& progress, const std::function<void(Explanation)>& showPartial) {
    const auto take = [&](Explanation partial) { showPartial(withNamedClasses(model, std::move(partial))); };
    return withNamedClasses(model, model.loaded->callInParts(kExplain, progress, take, input,
                                                             withNumberedTarget(model, options),
                                                             showPartial != nullptr));
}

std::vector<double> predict(const SaliencyModel& model, const FloatArray& input, const Progress& progress,
                            const std::vector<float>& like) {
    return model.loaded->call(kPredict, progress, input, like);
}

std::vector<float> embed(const SaliencyModel& model, const FloatArray& input, const Progress& progress) {
    return model.loaded->call(kEmbed, progress, input);
}

std::optional<double> misfitOf(const SaliencyModel& model, const FloatArray& input, const MisfitTrial& trial,
                               const Progress& progress) {
    return model.loaded->call(kMeasureMisfit, progress, input, trial);
}

Faithfulness testFaithfulness(const SaliencyModel& model, const FloatArray& input,
                              const SaliencyOptions& options, const Explanation& explanation,
                              const Progress& progress) {
    return model.loaded->call(kTestFaithfulness, progress, input, withNumberedTarget(model, options),
                              explanation);
}

bool explainsInBatches(const SaliencyModel& model, const SaliencyOptions& options) {
    const Method& method = findMethod(options.method);
    return isOneRow(model.classifier.task) && method.usesLayer && !method.isSlow &&
           method.heat != HeatKind::Pixels;
}

std::vector<Explanation> explainEach(const SaliencyModel& model, const std::vector<FloatArray>& inputs,
                                     const SaliencyOptions& options, const Progress& progress) {
    std::vector<Explanation> all =
        model.loaded->call(kExplainEach, progress, inputs, withNumberedTarget(model, options));
    for (Explanation& each : all) {
        each = withNamedClasses(model, std::move(each));
    }
    return all;
}

MethodScores scoreMethods(const SaliencyModel& model, const FloatArray& input, const SaliencyOptions& options,
                          const std::vector<std::string>& methods, const Progress& progress) {
    return model.loaded->call(kScoreMethods, progress, input, withNumberedTarget(model, options), methods);
}

std::vector<double> coverPlaces(const SaliencyModel& model, const FloatArray& input, std::int64_t index,
                                const std::vector<PixelRect>& places, const Progress& progress) {
    return model.loaded->call(kCoverPlaces, progress, input, index, places);
}

std::vector<ChannelMaxima> channelMaxima(const SaliencyModel& model, const std::vector<FloatArray>& inputs,
                                         const std::string& layer, const Progress& progress) {
    return model.loaded->call(kChannelMaxima, progress, inputs, layer);
}

LayerSurvey surveyLayers(const SaliencyModel& model, const FloatArray& input, const Progress& progress) {
    return model.loaded->call(kSurveyLayers, progress, input);
}

FloatArray featureMaps(const SaliencyModel& model, const FloatArray& input, const std::string& layer,
                       const Progress& progress) {
    return model.loaded->call(kFeatureMaps, progress, input, layer);
}

} // namespace loupe
