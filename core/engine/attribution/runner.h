#pragma once

#include "core/engine/attribution/aim.h"
#include "core/engine/attribution/kept_work.h"
#include "core/engine/attribution/patch_runner.h"
#include "core/engine/attribution/vision_model.h"
#include "core/engine/graph/interpreter.h"
#include "core/engine/graph/target.h"
#include "core/saliency/options.h"

namespace loupe {

/// The scores, a value, and the derivative of one class's score with respect to that value. All are float32.
struct Derivative {
    at::Tensor logits;
    at::Tensor value;
    at::Tensor gradient;
};

/// Gives `count` inputs from the one at `first` on. It is called in order.
using MakeBatch = std::function<at::Tensor(std::int64_t first, std::int64_t count)>;
using TakeBatch = std::function<void(std::int64_t first, const at::Tensor& batch)>;

/// Runs one graph on an input and on variations of it.
class Runner {
public:
    Runner(const VisionModel& model, const FloatArray& input, Precision precision, const Progress& progress);

    /// The same input, through a changed graph.
    Runner through(Graph graph) const;

    const Graph& graph() const { return *m_facts->graph; }
    const GraphFacts& facts() const { return *m_facts; }
    /// Float32, on the model's device.
    const at::Tensor& input() const { return m_input; }
    const Progress& progress() const { return m_progress; }

    /// The outputs in their order. A backward pass can be cancelled too.
    std::vector<at::Tensor> run(const Graph& variant, const at::Tensor& inputs,
                                const Observer& observe = {}) const;
    /// Through the tuned graph, once many runs are expected.
    std::vector<at::Tensor> outputsOf(const at::Tensor& inputs) const;
    at::Tensor logitsOf(const at::Tensor& inputs) const;
    /// [batch]: the target's probability, value or cosine. A box is followed to whichever proposal has it
    /// now.
    at::Tensor chancesOf(const at::Tensor& inputs) const;
    /// [batch]: what RISE weighs a mask by. It is that too, but for a box, where it is D-RISE's likeness.
    at::Tensor maskWeightsOf(const at::Tensor& inputs) const;
    /// Of the target's score. On the CPU the model keeps its last pass with a tap,
    /// so that another class costs only a backward one.
    Derivative derive(const Variant& variant, const at::Tensor& inputs) const;
    /// Of a pass over a batch that this input was in. derive() then needs no pass of its own.
    void remember(const Variant& variant, Derivative derivative) {
        m_known = {variant, std::move(derivative)};
    }
    /// The value at a variant's tap, through the tuned graph.
    at::Tensor tappedIn(const Variant& variant, const at::Tensor& inputs) const;

    const Target& target() const { return m_aim.target; }
    const Aim& aim() const { return m_aim; }
    void setAim(Aim aim) { m_aim = std::move(aim); }
    void aimAt(std::int64_t index) { m_aim.target.index = index; }

    /// From here on the tuned graph runs, as it always does on CUDA.
    void expectManyRuns() { m_runsOften = true; }
    /// Hands `count` inputs from `make` to `take`, and reports progress.
    void inBatches(const std::string& activity, std::int64_t count, const MakeBatch& make,
                   const TakeBatch& take);
    std::int64_t batchSizeFor(std::int64_t count, const Variant& variant = {}) const {
        return tuned(variant)->batchSizeFor(count);
    }
    /// Null if the graph is better run whole.
    std::unique_ptr<PatchRunner> patchRunner() const;

    /// The first layer whose output is not finite on the input. Empty if there is none.
    std::string firstNonFiniteLayer() const;
    /// Throws, with that layer, unless these results of a run on the input are finite.
    void refuseNonFinite(const at::Tensor& results) const;

private:
    std::shared_ptr<const TunedGraph> tuned(const Variant& variant) const;
    Replay::Tensors runTuned(const Variant& variant, const Replay::Tensors& inputs) const;
    /// Its inputs, then the class.
    Replay::Tensors deriveThrough(const Graph& variant, const Replay::Tensors& given) const;

    std::shared_ptr<KeptWork> m_kept;
    std::shared_ptr<const GraphFacts> m_facts;
    at::Tensor m_input;
    const ClassifierFacts* m_model;
    Aim m_aim;
    std::optional<std::pair<Variant, Derivative>> m_known;
    bool m_runsOften;
    const Progress& m_progress;
    /// For hooks, which a kept pass still has after this runner is gone.
    std::shared_ptr<const Progress> m_cancellation;
};

bool allFinite(const at::Tensor& tensor);

} // namespace loupe
