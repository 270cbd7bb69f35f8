#pragma once

#include "core/engine/graph/graph.h"
#include "core/saliency/task.h"

#include <ATen/core/Tensor.h>

namespace loupe {

/// Reduces a model's outputs to the one number that is explained, for each input of a batch: a class's logit,
/// a value, a cosine, the sum of a class's logits over a region, or the logit of a box, a tag or a token.
struct Target {
    Task task = Task::Classes;
    /// None stands for each input's top one.
    std::optional<std::int64_t> index;
    std::string output = kLogits;
    /// Of an output that is [batch, steps, scores].
    std::optional<std::int64_t> step;
    /// [1, features], which an embedding is compared with.
    at::Tensor like;
    /// [1, 1, height, width]: the weight of each pixel of a segmenter's output.
    at::Tensor region;
    bool scoresEachAlone = false;

    /// Whether the output holds the logits as they are.
    bool readsPlainRow() const { return !step && !like.defined() && !region.defined(); }

    /// [batch, scores] in float32, from the graph's outputs in their order.
    at::Tensor logitsIn(const Graph& graph, const std::vector<at::Tensor>& outputs) const;
    /// In float64, with two classes for one logit. Of a region, from its mean logits. Values stay as they
    /// are.
    at::Tensor probabilitiesOf(const at::Tensor& logits) const;
    std::int64_t topOf(const at::Tensor& logits) const;
    /// [batch]. The index must be set.
    at::Tensor scoresIn(const at::Tensor& logits) const;

    /// The index as a tensor, with -1 for none, so that a replayed CUDA graph can take another.
    at::Tensor indexOn(at::Device device) const;
    /// The scores' derivative with respect to the logits, for such an index. It does not wait for the device.
    at::Tensor seedFor(const at::Tensor& logits, const at::Tensor& chosen) const;

private:
    /// Whether these are one logit that speaks for class 1, and against class 0.
    bool isBinary(const at::Tensor& logits) const {
        return logits.size(1) == 1 && (task == Task::Classes || task == Task::Segmentation);
    }
};

} // namespace loupe
