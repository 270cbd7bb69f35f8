#pragma once

#include "core/base/progress.h"
#include "core/engine/graph/graph.h"
#include "core/engine/graph/weight_origins.h"
#include "core/engine/graph/whole_graphs.h"

#include <map>

namespace loupe {

struct ProgramOutput {
    std::string name; ///< empty where the program gives none
    c10::IValue value;
};

/// A linear layer, or a reshape before one, was given another number of features than it takes.
struct FeatureMismatch {
    std::int64_t given = 0;
    std::int64_t wanted = 0;
    bool isOfPixels = false; ///< they are the picture's own values
};

/// Turns a run of a foreign program on one example into a graph. What does not depend on the example is
/// computed at once, with its mutations, and so becomes a constant; sizes and branches are settled the same
/// way. What does depend on it is recorded, with each in-place operator as its pure twin.
class Recorder {
public:
    Recorder(const Shape& input, at::Device device, const Progress& progress);
    /// For a whole model, whose input() is the first. The noise that it adds, as a VAE does, is zero here.
    Recorder(const ExampleTensors& examples, const Progress& progress);

    /// Before the run: what the program's weights are called.
    void nameWeights(const WeightOrigins& origins) { m_origins = origins; }
    void nameValue(const std::string& name, const at::Tensor& value);

    const at::Tensor& input() const { return m_input; }
    const Progress& progress() const { return m_progress; }
    bool dependsOnInput(const c10::IValue& value) const;

    /// Replaces the arguments on the stack by the results.
    void call(const c10::OperatorHandle& op, torch::jit::Stack& stack);
    /// For an operator with one result. Arguments left out take their defaults.
    at::Tensor call(std::string_view op, torch::jit::Stack arguments);

    /// Throws if the operator would reach outside its tensors, or let the input's values steer the program.
    void refuseUnsafe(const std::string& op, bool readsInput) const;
    Error unsupported(std::string_view op, std::string advice = {}) const;
    /// For a failure of the model's own, in the current layer.
    Error failure(std::string_view cause) const;

    void enter(std::string module) { m_modules.push_back(std::move(module)); }
    void leave(const c10::IValue& output);

    void noteTraining() { m_wasTraining = true; }
    bool wasTraining() const { return m_wasTraining; }

    /// The first, which tells what size of input the program needs.
    const std::optional<FeatureMismatch>& mismatch() const { return m_mismatch; }

    /// Whether it is a tensor that depends on the input.
    bool isComputed(const ProgramOutput& output) const {
        return output.value.isTensor() && dependsOnInput(output.value);
    }
    /// With the outputs that are computed. One without a name is named by its place among them.
    Graph finish(std::vector<ProgramOutput> outputs);

private:
    /// Weak, so that memory is freed as the run goes on, but no address comes up twice.
    struct Tracked {
        c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl> tensor;
        Slot slot;
        std::int64_t version; ///< shared with its views, and raised by a write to any of them
    };

    std::string layer() const { return m_modules.empty() ? kTopLevel : m_modules.back(); }
    Slot track(const at::Tensor& tensor);
    Slot slotOf(const at::Tensor& tensor) const;
    c10::IValue captureConstant(const c10::IValue& value);
    Argument capture(const c10::IValue& value);
    void run(const c10::OperatorHandle& op, torch::jit::Stack& stack) const;
    void noteMismatch(const std::string& op, const torch::jit::Stack& stack);
    void record(const c10::OperatorHandle& op, torch::jit::Stack& stack);
    /// Computes a call on constants, whose result is then made of their weights.
    void fold(const c10::OperatorHandle& op, torch::jit::Stack& stack);
    std::vector<int> weightsIn(c10::ArrayRef<c10::IValue> values) const;

    const Progress& m_progress;
    at::Tensor m_input;
    Graph m_graph;
    WeightOrigins m_origins;
    std::int64_t m_foldedMacs = 0; ///< since the last node
    std::map<const c10::TensorImpl*, Tracked> m_tracked;
    std::vector<std::pair<at::Tensor, std::int64_t>> m_constants; ///< with their versions
    std::vector<std::string> m_modules;
    std::size_t m_writingNode = 0;
    bool m_silencesNoise = false;
    bool m_wasTraining = false;
    std::optional<FeatureMismatch> m_mismatch;
};

} // namespace loupe
