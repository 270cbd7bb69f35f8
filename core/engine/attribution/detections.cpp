#include "core/engine/attribution/detections.h"

#include "core/engine/graph/tensors.h"

#include <ATen/ops/cosine_similarity.h>

#include <algorithm>

namespace loupe {
namespace {

constexpr double kLeastDetected = 0.25;
constexpr std::size_t kMostDetections = 300;

/// As each library's own post-processing has it. The others are trained to give no box twice.
double overlapAllowedBy(Detector detector) {
    if (detector == Detector::YoloV5) {
        return 0.45;
    }
    return detector == Detector::YoloV8 ? 0.7 : 1;
}

/// Their libraries rank every pair of a proposal and a class, and the others each proposal's best class.
bool listsEveryClass(Detector detector) {
    return detector == Detector::DetrSigmoid || detector == Detector::YoloEndToEnd;
}

/// Intersection over union, of boxes whose corners lie along the last axis with one box.
at::Tensor overlapsWith(const at::Tensor& boxes, const at::Tensor& box) {
    const auto areaOf = [](const at::Tensor& starts, const at::Tensor& ends) {
        return ends.sub(starts).clamp_min(0).prod(-1);
    };
    const std::vector<at::Tensor> own = boxes.chunk(2, -1);
    const std::vector<at::Tensor> other = box.chunk(2, -1);
    const at::Tensor shared = areaOf(own[0].maximum(other[0]), own[1].minimum(other[1]));
    return shared.div(areaOf(own[0], own[1]).add(areaOf(other[0], other[1])).sub(shared).clamp_min(1e-12));
}

} // namespace

Proposals::Proposals(const ClassifierFacts& model, const Graph& graph, const std::vector<at::Tensor>& outputs)
    : m_detector(model.detector), m_boxes(outputs.at(graph.placeOfOutput(kBoxes)).to(at::kDouble)) {
    const at::Tensor logits = outputs.at(graph.placeOfOutput(kLogits)).to(at::kDouble);
    m_classes = model.scoresEachAlone() ? logits.sigmoid() : logits.softmax(2).narrow(2, 0, model.outputs);
    m_objectness = m_detector == Detector::YoloV5
                       ? outputs.at(graph.placeOfOutput(kObjectness)).squeeze(2).to(at::kDouble)
                       : logits.new_ones({logits.size(0), logits.size(1)});
}

Detection Proposals::detectionAt(std::int64_t anchor, std::int64_t index, const Labels& labels) const {
    Detection detection{
        {index, labels.at(index), m_classes[0][anchor][index].mul(m_objectness[0][anchor]).item<double>()},
        anchor};
    const std::vector<float> corners = toFloatArray(m_boxes[0][anchor]).values;
    detection.box = {corners[0], corners[1], corners[2], corners[3]};
    return detection;
}

std::vector<Detection> Proposals::likeliestPairs(const Labels& labels) const {
    const at::Tensor pairs = probabilities()[0].flatten();
    const auto likely = pairs.ge(kLeastDetected).sum().item<std::int64_t>();
    const at::Tensor places = std::get<1>(pairs.topk(std::clamp<std::int64_t>(likely, 1, kMostDetections)));
    const std::int64_t classes = m_classes.size(2);
    std::vector<Detection> found;
    for (std::int64_t rank = 0; rank < places.size(0); ++rank) {
        const auto place = places[rank].item<std::int64_t>();
        found.push_back(detectionAt(place / classes, place % classes, labels));
    }
    return found;
}

std::vector<Detection> Proposals::detections(const Labels& labels) const {
    if (listsEveryClass(m_detector)) {
        return likeliestPairs(labels);
    }
    const auto [best, indices] = probabilities()[0].cpu().max(1);
    const at::Tensor boxes = m_boxes[0].cpu();
    const at::Tensor left = best.clone();
    std::vector<Detection> found;
    while (found.empty() || (found.size() < kMostDetections && left.max().item<double>() >= kLeastDetected)) {
        const auto anchor = left.argmax().item<std::int64_t>();
        found.push_back(detectionAt(anchor, indices[anchor].item<std::int64_t>(), labels));
        const at::Tensor overlaps =
            overlapsWith(boxes, boxes[anchor]).gt(overlapAllowedBy(m_detector) + 1e-9);
        left.masked_fill_(overlaps.logical_and(indices.eq(indices[anchor])), -1);
        left[anchor].fill_(-1);
    }
    return found;
}

at::Tensor Proposals::chancesOf(const Proposals& original, std::int64_t anchor, std::int64_t index) const {
    return overlapsWith(m_boxes, original.m_boxes[0][anchor])
        .mul(m_classes.select(2, index))
        .mul(m_objectness)
        .amax(1);
}

/// Where a model has no objectness, its likeliest class stands in: a cosine alone would rate a proposal
/// highly in which the model sees nothing.
at::Tensor Proposals::likenessTo(const Proposals& original, std::int64_t anchor) const {
    const at::Tensor objectness = m_detector == Detector::YoloV5 ? m_objectness : m_classes.amax(2);
    const at::Tensor cosines =
        at::cosine_similarity(m_classes, original.m_classes[0][anchor].view({1, 1, -1}), 2);
    return overlapsWith(m_boxes, original.m_boxes[0][anchor]).mul(objectness).mul(cosines).amax(1);
}

} // namespace loupe
