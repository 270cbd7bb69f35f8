#pragma once

#include "core/saliency/heat.h"
#include "core/saliency/methods/methods.h"
#include "core/saliency/saliency_model.h"

namespace loupe {

struct SaliencyOptions {
    std::string method{methodTable().front().id};
    std::string target; ///< a class's index or name; empty for the top prediction
    std::string layer;  ///< empty for the model's default
    int predictions = 5;
};

struct Prediction {
    std::int64_t index = 0;
    std::string label;
    double probability = 0;
};

struct LayerOutput {
    std::string name;
    Shape shape;
};

struct Explanation {
    const Method* method = nullptr;
    Prediction target;
    std::string layer; ///< empty for a method that uses none
    std::vector<float> logits;
    std::vector<Prediction> predictions; ///< the likeliest first
    FloatArray raw;                      ///< signed [1, C, H, W], or for a CAM [1, 1, h, w] after its ReLU
    Heat heat;
    std::vector<LayerOutput> spatialLayers; ///< those that a CAM can use
    std::vector<std::string> warnings;
    double seconds = 0;
};

/// The saliency job: what in this input made the model give the target class its score.
Explanation explain(const SaliencyModel& model, const FloatArray& input, const SaliencyOptions& options,
                    const Progress& progress = {});

/// Throws what explain() would throw about the options, whatever the input.
void checkOptions(const SaliencyModel& model, const SaliencyOptions& options);

} // namespace loupe
