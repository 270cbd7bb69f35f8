#pragma once

#include "core/model/classifier.h"
#include "core/model/interpreter.h"

#include <map>
#include <optional>

namespace loupe {

/// What a method works with: a model, one input, and the class to explain.
class Attribution {
public:
    Attribution(const Classifier& classifier, const FloatArray& input, std::optional<std::int64_t> target,
                const Layer& layer, const Progress& progress);

    const Graph& graph() const { return m_graph; }
    const Layer& layer() const { return m_layer; }
    const at::Tensor& input() const { return m_input; }

    /// Runs a variant of the graph. The first run must be on the input's own values: it gives the
    /// predictions, and chooses the target if the user did not.
    std::vector<at::Tensor> forward(const Graph& variant, const at::Tensor& input);
    /// The target's logit, out of a run's scores.
    at::Tensor score(const at::Tensor& logits) const;
    /// The score's derivative with respect to the input, through a variant of the graph.
    at::Tensor inputGradient(const Graph& variant);

    const at::Tensor& logits() const { return m_logits; }
    std::int64_t target() const { return m_target.value(); }
    const Shape& shapeOf(Slot slot) const { return m_shapes.at(slot); }

    std::vector<std::string> warnings;

private:
    [[noreturn]] void blameFirstNonFiniteLayer() const;

    const Graph& m_graph;
    const Layer& m_layer;
    const Progress& m_progress;
    at::Tensor m_input;
    at::Tensor m_logits;
    std::optional<std::int64_t> m_target;
    std::map<Slot, Shape> m_shapes;
};

} // namespace loupe
