#pragma once

#include "core/base/progress.h"
#include "core/saliency/activations.h"
#include "core/saliency/faithfulness.h"
#include "core/saliency/model_facts.h"

#include <memory>

namespace loupe {

class EngineModel;

/// A classifier that is loaded in the engine. Threads may share it.
struct SaliencyModel : ModelFacts {
    std::shared_ptr<const EngineModel> loaded;
};

SaliencyModel loadSaliencyModel(const Path& path, const ModelOptions& options, const Progress& progress = {});

/// What in this input made the model give the target its score. A slow method passes its map so far to
/// `showPartial` a few times a second.
Explanation explain(const SaliencyModel& model, const FloatArray& input, const SaliencyOptions& options,
                    const Progress& progress = {}, const std::function<void(Explanation)>& showPartial = {});

/// Each class's probability.
std::vector<double> predict(const SaliencyModel& model, const FloatArray& input,
                            const Progress& progress = {});

/// Tests the map that explain() gave for these options.
Faithfulness testFaithfulness(const SaliencyModel& model, const FloatArray& input,
                              const SaliencyOptions& options, const Explanation& explanation,
                              const Progress& progress = {});

LayerSurvey surveyLayers(const SaliencyModel& model, const FloatArray& input, const Progress& progress = {});

/// [K, h, w]. An output without rows and columns is one map.
FloatArray featureMaps(const SaliencyModel& model, const FloatArray& input, const std::string& layer,
                       const Progress& progress = {});

} // namespace loupe
