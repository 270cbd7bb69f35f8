#pragma once

#include "core/engine/attribution/methods/methods.h"
#include "core/engine/attribution/saliency_model.h"

namespace loupe {

struct Prediction {
    std::int64_t index = 0;
    std::string label;
    double probability = 0; ///< of a regression, the value
};

struct LayerOutput {
    std::string name;
    Shape shape;
};

/// Integrated gradients should add up to the score less that of a blank picture.
struct Completeness {
    double sum = 0;
    double expected = 0;

    double relativeGap() const { return sum == expected ? 0 : std::abs((sum - expected) / expected); }
};

struct Explanation {
    const Method* method = nullptr;
    Task task = Task::Classes;
    Prediction target;
    double score = 0;  ///< the number that is explained
    std::string layer; ///< empty for a method that uses none
    std::vector<float> logits;
    std::vector<Prediction> predictions; ///< the likeliest first
    FloatArray raw;                      ///< signed [1, C, H, W], or for a CAM [1, 1, h, w] after its ReLU
    Heat heat;
    std::vector<LayerOutput> spatialLayers; ///< those that a CAM can use, as [1, K, h, w]
    std::optional<Completeness> completeness;
    std::vector<std::string> warnings;
    double seconds = 0;
    double share = 1; ///< of the work; less in a partial map
};

/// The saliency job: what in this input made the model give the target class its score. A slow method passes
/// its map so far to `showPartial` a few times a second.
Explanation explain(const SaliencyModel& model, const FloatArray& input, const SaliencyOptions& options,
                    const Progress& progress = {}, const std::function<void(Explanation)>& showPartial = {});

/// Throws what explain() would throw about the options, whatever the input.
void checkOptions(const SaliencyModel& model, const SaliencyOptions& options);

/// Each class's probability.
std::vector<double> predict(const SaliencyModel& model, const FloatArray& input,
                            const Progress& progress = {});

/// The `most` likeliest, or of a regression the first.
std::vector<Prediction> likeliest(const SaliencyModel& model, const std::vector<double>& probabilities,
                                  std::size_t most);

} // namespace loupe
