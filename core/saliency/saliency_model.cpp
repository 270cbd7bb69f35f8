#include "core/saliency/saliency_model.h"

#include "core/protocol/engine_model.h"
#include "core/saliency/saliency_calls.h"

namespace loupe {

SaliencyModel loadSaliencyModel(const Path& path, const ModelOptions& options, const Progress& progress) {
    const auto loaded = std::make_shared<EngineModel>();
    return {loaded->load(kLoadClassifier, progress, path, options), loaded};
}

Explanation explain(const SaliencyModel& model, const FloatArray& input, const SaliencyOptions& options,
                    const Progress& progress, const std::function<void(Explanation)>& showPartial) {
    return model.loaded->callInParts(kExplain, progress, showPartial, input, options, showPartial != nullptr);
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
    return model.loaded->call(kTestFaithfulness, progress, input, options, explanation);
}

LayerSurvey surveyLayers(const SaliencyModel& model, const FloatArray& input, const Progress& progress) {
    return model.loaded->call(kSurveyLayers, progress, input);
}

FloatArray featureMaps(const SaliencyModel& model, const FloatArray& input, const std::string& layer,
                       const Progress& progress) {
    return model.loaded->call(kFeatureMaps, progress, input, layer);
}

} // namespace loupe
