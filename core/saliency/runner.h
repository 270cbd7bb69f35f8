#pragma once

#include "core/model/classifier.h"
#include "core/model/interpreter.h"
#include "core/saliency/options.h"

namespace loupe {

/// Runs one graph on an input and on variations of it.
class Runner {
public:
    Runner(const Classifier& classifier, const FloatArray& input, Precision precision,
           const Progress& progress);

    /// The same input, through a changed graph.
    Runner through(Graph graph) const;

    const Graph& graph() const { return *m_graph; }
    /// Float32, on the model's device.
    const at::Tensor& input() const { return m_input; }
    const Progress& progress() const { return m_progress; }

    /// The scores come as float32, and further outputs as they are. A backward pass can be cancelled too.
    std::vector<at::Tensor> run(const Graph& variant, const at::Tensor& inputs,
                                const Observer& observe = {}) const;
    at::Tensor logitsOf(const at::Tensor& inputs) const;
    /// [batch, classes], with two classes for one logit.
    at::Tensor probabilitiesOf(const at::Tensor& logits) const;

    /// Makes `count` inputs with `make(index)`, in order, and hands them to `take(first, batch)` in batches
    /// that fit the cache and the graph. It reports progress.
    void inBatches(const std::string& activity, std::int64_t count,
                   const std::function<at::Tensor(std::int64_t)>& make,
                   const std::function<void(std::int64_t, const at::Tensor&)>& take);

    /// The first layer whose output is not finite on the input. Empty if there is none.
    std::string firstNonFiniteLayer() const;

private:
    std::int64_t chooseBatchSize() const;

    std::shared_ptr<const Graph> m_graph;
    at::Tensor m_input;
    at::ScalarType m_type;
    bool m_isMultiLabel;
    const Progress& m_progress;
    std::int64_t m_batchSize = 0;
};

bool allFinite(const at::Tensor& tensor);

} // namespace loupe
