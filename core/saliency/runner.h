#pragma once

#include "core/model/interpreter.h"
#include "core/model/patch_runner.h"
#include "core/saliency/kept_work.h"
#include "core/saliency/options.h"
#include "core/saliency/saliency_model.h"

namespace loupe {

/// Runs one graph on an input and on variations of it.
class Runner {
public:
    Runner(const SaliencyModel& model, const FloatArray& input, Precision precision,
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
    /// Once there have been batches, by the graph that is tuned for them.
    at::Tensor logitsOf(const at::Tensor& inputs) const;
    /// [batch, classes], with two classes for one logit.
    at::Tensor probabilitiesOf(const at::Tensor& logits) const;

    /// Makes `count` inputs with `make(index)`, in order, and hands them to `take(first, batch)` in batches
    /// that fit the cache and the graph. It reports progress.
    void inBatches(const std::string& activity, std::int64_t count,
                   const std::function<at::Tensor(std::int64_t)>& make,
                   const std::function<void(std::int64_t, const at::Tensor&)>& take);

    std::int64_t batchSize() { return tuned().batchSize; }
    /// Null if the graph is better run whole.
    std::unique_ptr<PatchRunner> patchRunner();

    /// The scores, and a value at which gradients stop. The model keeps the last such pass, so that another
    /// class costs only a backward one. `use` has it to itself.
    void
    useTappedPass(Slot value,
                  const std::function<void(const at::Tensor& logits, const at::Tensor& tapped)>& use) const;

    /// The first layer whose output is not finite on the input. Empty if there is none.
    std::string firstNonFiniteLayer() const;

private:
    const TunedGraph& tuned();
    TunedGraph tune() const;
    bool agreesInPairs(const Graph& variant) const;

    std::shared_ptr<const Graph> m_source; ///< in float32
    std::shared_ptr<const Graph> m_graph;
    std::shared_ptr<KeptWork> m_kept;
    at::Tensor m_input;
    at::ScalarType m_type;
    bool m_isMultiLabel;
    const Progress& m_progress;
    /// For hooks, which a kept pass still has after this runner is gone.
    std::shared_ptr<const Progress> m_cancellation;
    std::shared_ptr<const TunedGraph> m_tuned;
};

bool allFinite(const at::Tensor& tensor);

} // namespace loupe
