#pragma once

#include "core/engine/attribution/vision_model.h"
#include "core/engine/graph/target.h"

namespace loupe {

/// A detector's outputs for a batch, as boxes with the probability of each class.
class Proposals {
public:
    Proposals(const ClassifierFacts& model, const Graph& graph, const std::vector<at::Tensor>& outputs);

    /// [batch, proposals, classes]
    at::Tensor probabilities() const { return m_classes.mul(m_objectness.unsqueeze(2)); }

    /// Of the batch's first input: the likeliest first, without those that a likelier one of their class
    /// overlaps. There is at least one.
    std::vector<Detection> detections(const Labels& labels) const;
    Detection detectionAt(std::int64_t anchor, std::int64_t index, const Labels& labels) const;

    /// [batch]: of the proposals, the best product of the overlap with that box and the class's probability.
    at::Tensor chancesOf(const Proposals& original, std::int64_t anchor, std::int64_t index) const;
    /// [batch]: D-RISE's best product of the overlap, the objectness and the cosine of the class vectors.
    at::Tensor likenessTo(const Proposals& original, std::int64_t anchor) const;

private:
    std::vector<Detection> likeliestPairs(const Labels& labels) const;

    Detector m_detector;
    at::Tensor m_boxes;
    at::Tensor m_classes;
    at::Tensor m_objectness;
};

} // namespace loupe
