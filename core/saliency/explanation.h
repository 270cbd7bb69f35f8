#pragma once

#include "core/saliency/methods.h"
#include "core/saliency/task.h"

#include <cmath>
#include <optional>

namespace loupe {

struct Prediction {
    std::int64_t index = 0;
    std::string label;
    double probability = 0; ///< of a regression, the value
};

struct Corners {
    double left = 0;
    double top = 0;
    double right = 0;
    double bottom = 0;
};

struct Detection {
    Prediction prediction;
    std::int64_t anchor = 0; ///< its place among the model's proposals
    Corners box;             ///< in the input's pixels
};

/// What a detector or a segmenter finds in the picture.
struct Found {
    static constexpr std::int32_t kNoClass = -1;

    std::vector<Detection> detections; ///< the likeliest first
    std::int64_t box = 0;              ///< the one of them that is explained
    std::vector<Prediction> segments;  ///< each class that wins somewhere, with its share of the pixels
    std::vector<std::int32_t> classOfPixel;
    std::int64_t background = kNoClass;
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
    std::string methodId;
    Task task = Task::Classes;
    Prediction target;
    double score = 0;  ///< the number that is explained
    std::string layer; ///< empty for a method that uses none
    std::vector<float> logits;
    std::vector<Prediction> predictions; ///< the likeliest first
    FloatArray raw;                      ///< signed [1, C, H, W], or for a CAM [1, 1, h, w] after its ReLU
    Heat heat;
    std::vector<LayerOutput> spatialLayers; ///< those that a CAM can use, as [1, K, h, w]
    Found found;
    std::optional<Completeness> completeness;
    std::vector<std::string> warnings;
    double seconds = 0;
    double share = 1; ///< of the work; less in a partial map

    const Method& method() const { return findMethod(methodId); }
};

} // namespace loupe
