#include "core/saliency/methods/attribution.h"

#include "core/base/text.h"
#include "core/tensor/read_tensor.h"

#include <fmt/format.h>

namespace loupe {
namespace {

bool allFinite(const at::Tensor& tensor) {
    return tensor.isfinite().all().item<bool>();
}

} // namespace

Attribution::Attribution(const Classifier& classifier, const FloatArray& input,
                         std::optional<std::int64_t> target, const Layer& layer, const Progress& progress)
    : m_graph(*classifier.graph), m_layer(layer), m_progress(progress),
      m_input(toTensor(input).to(classifier.device == Device::Cuda ? at::kCUDA : at::kCPU)),
      m_target(target) {}

std::vector<at::Tensor> Attribution::forward(const Graph& variant, const at::Tensor& input) {
    if (m_logits.defined()) {
        return interpret(variant, input, m_progress);
    }
    auto outputs =
        interpret(variant, input, m_progress, [&](const Node&, Slot slot, const at::Tensor& value) {
            m_shapes[slot] = value.sizes().vec();
        });
    m_logits = outputs.front().detach();
    if (!allFinite(m_logits)) {
        blameFirstNonFiniteLayer();
    }
    if (!m_target) {
        m_target = (m_logits.numel() == 1 ? m_logits.gt(0) : m_logits.argmax()).item<std::int64_t>();
    }
    return outputs;
}

at::Tensor Attribution::score(const at::Tensor& logits) const {
    if (logits.size(1) == 1) { // one logit speaks for class 1, and against class 0
        return logits.sum().mul(target() == 1 ? 1 : -1);
    }
    return logits.select(1, target()).sum();
}

at::Tensor Attribution::inputGradient(const Graph& variant) {
    const at::Tensor pixels = m_input.detach().requires_grad_();
    score(forward(variant, pixels).front()).backward();
    return pixels.grad();
}

void Attribution::blameFirstNonFiniteLayer() const {
    std::string layer;
    interpret(m_graph, m_input, m_progress, [&](const Node& node, Slot, const at::Tensor& value) {
        layer = layer.empty() && !allFinite(value) ? node.layer : layer;
    });
    throw Error(fmt::format("the model's scores are NaN or infinite, from the layer {} on", inQuotes(layer)),
                "Check that layer's weights: training may have diverged.");
}

} // namespace loupe
