#pragma once

#include "core/base/assumptions.h"
#include "core/engine/architectures/vision/classifier.h"
#include "core/engine/architectures/weights.h"
#include "core/engine/graph/graph.h"
#include "core/engine/graph/graph_writer.h"

namespace loupe {

/// A value under construction. Its channel count lets each layer check its weights by name.
struct Features {
    Slot slot{};
    std::int64_t channels = 0;
};

enum class Padding {
    Even, ///< half the kernel on each side
    None,
    Same,         ///< TensorFlow's
    ShortAtStart, ///< where there is a stride, one pixel less at the top and left
};

struct Convolution {
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    Padding padding = Padding::Even;
};

/// Writes the usual layers into a graph. Each is named like its module, and takes its weights by that name.
class GraphBuilder {
public:
    GraphBuilder(Weights& weights, Assumptions& assumptions)
        : m_weights(weights), m_assumptions(assumptions) {}

    /// Calls an operator on `input`, which keeps its channel count. The call belongs to `layer`.
    Features apply(const std::string& layer, const std::string& op, Features input,
                   std::vector<Argument> rest = {});
    /// Records a value as a module's output.
    Features named(const std::string& name, Features output, const std::string& alias = {});

    /// The groups follow from the weight's shape.
    Features convolution(const std::string& name, Features input, Convolution options = {});
    /// Batch norm, or group norm where there are no running statistics.
    Features norm(const std::string& name, Features input);
    /// Over the last axis.
    Features layerNorm(const std::string& name, Features input,
                       std::optional<double> ownEpsilon = std::nullopt);
    /// Also takes a 1 × 1 convolution's weights.
    Features linear(const std::string& name, Features input);
    /// One value for each feature, in whatever shape it was saved.
    at::Tensor perFeature(const std::string& key, std::int64_t features);
    /// Times a weight for each feature of the last axis, if the model has one.
    Features scaled(const std::string& key, Features input);
    /// Along the channels.
    Features join(const std::string& layer, Features first, Features second);
    /// `kind` is one of activationNames().
    Features activation(const std::string& layer, Features input, const std::string& kind);
    Features maxPool(const std::string& layer, Features input, std::int64_t stride);
    Features sum(const std::string& layer, Features branch, Features shortcut);
    /// To [batch, channels], by "avg" or "max".
    Features globalPool(const std::string& name, Features input, const std::string& kind,
                        const std::string& alias = {});

    /// The same by the kind that is assumed.
    Features assumedPool(const std::string& name, Features input, const Proposal& kind,
                         const std::string& alias = {});

    /// After the model's own normalisation, where its buffers hold a mean and a deviation.
    Features input(const std::string& firstConvolution);
    Classifier finish(std::string architecture, Features input, Features scores);

    /// What to propose for a norm's epsilon and groups, which are asked for when the first norm is met.
    void proposeNorms(Proposal epsilon,
                      Proposal groups = guessed("32", "norms without running statistics are group norms"));

private:
    const Shape& weightShape(const std::string& name, std::size_t rank) const;
    c10::IValue perChannel(const std::string& key, std::int64_t channels);
    double epsilon();

    Weights& m_weights;
    Assumptions& m_assumptions;
    GraphWriter m_writer;
    Proposal m_proposedEpsilon;
    Proposal m_proposedGroups;
    std::optional<double> m_epsilon;
    std::optional<std::int64_t> m_groups;
};

std::vector<std::string> activationNames();

/// An operator's argument for both spatial axes.
c10::IValue bothAxes(std::int64_t value);

} // namespace loupe
