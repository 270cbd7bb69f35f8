#pragma once

#include "core/engine/attribution/runner.h"
#include "core/engine/graph/grid.h"

#include <ATen/core/Generator.h>

#include <chrono>

namespace loupe {

/// A layer's output and the score's derivative with respect to it, each as [1, K, h, w].
struct LayerView {
    at::Tensor activations;
    at::Tensor gradients;
};

/// What a method works with: a model, one input, and the class to explain.
class Attribution {
public:
    /// The runner must have its aim.
    Attribution(Runner runner, const SaliencyOptions& options)
        : m_runner(std::move(runner)), m_options(options) {}

    Runner& runner() { return m_runner; }
    const Graph& graph() const { return m_runner.graph(); }
    const at::Tensor& input() const { return m_runner.input(); }
    const SaliencyOptions& options() const { return m_options; }
    /// The chosen or the default one. Throws if it has no rows and columns.
    const Layer& layer() const;
    at::Generator randomNumbers(at::Device device) const;

    /// The scores on the input itself, which choose the target if the user did not. They cost a run only if
    /// no other call has made one. They are on the CPU.
    const at::Tensor& logits();
    void adoptLogits(const at::Tensor& logits);
    std::int64_t target();
    /// The target's logit for each of a batch.
    at::Tensor scoresIn(const at::Tensor& logits);

    /// A run of the plain graph on the input itself.
    void observeRun(const Observer& observe);
    /// The score's derivative with respect to the input, through the graph as `change` leaves it.
    at::Tensor inputGradient(Graph (*change)(Graph) = nullptr);
    /// The same at each of a batch of other inputs.
    at::Tensor gradientsAt(const at::Tensor& inputs);
    LayerView viewLayer();

    /// As the runner's. After each batch, whoever is watching may be shown `mapSoFar()`.
    void accumulate(std::int64_t count, const MakeBatch& make, const TakeBatch& take,
                    const std::function<at::Tensor()>& mapSoFar);

    /// For a method that has its own loop.
    void reportShare(std::int64_t done, std::int64_t count, const std::function<at::Tensor()>& mapSoFar);

    std::function<void(const at::Tensor& map, double share)> showPartial;
    std::vector<std::string> warnings;
    /// Set by a method whose map should add up to something.
    std::optional<double> expectedSum;

private:
    Runner m_runner;
    const SaliencyOptions& m_options;

    at::Tensor m_logits;
    std::chrono::steady_clock::time_point m_nextShowing;
};

} // namespace loupe
