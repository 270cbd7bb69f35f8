#include "core/saliency/runner.h"

#include "core/model/passes/passes.h"
#include "core/tensor/read_tensor.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros_like.h>

namespace loupe {
namespace {

/// Of all the values that a batch makes, which a backward pass keeps.
constexpr std::int64_t kBatchBytesOnCpu = 480LL << 20;
constexpr std::int64_t kBatchBytesOnCuda = 4LL << 30;
constexpr std::int64_t kLargestBatch = 64;
constexpr int kNodesBetweenCancellations = 16;

} // namespace

bool allFinite(const at::Tensor& tensor) {
    return tensor.isfinite().all().item<bool>();
}

Runner::Runner(const Classifier& classifier, const FloatArray& input, Precision precision,
               const Progress& progress)
    : m_graph(classifier.graphFor(input.shape, progress)),
      m_input(toTensor(input).to(classifier.device == Device::Cuda ? at::kCUDA : at::kCPU)),
      m_type(precision == Precision::BFloat16 ? at::kBFloat16 : at::kFloat),
      m_isMultiLabel(classifier.isMultiLabel), m_progress(progress) {
    if (m_type != at::kFloat) {
        m_graph = std::make_shared<const Graph>(withPrecision(*m_graph, m_type));
    }
}

Runner Runner::through(Graph graph) const {
    Runner changed = *this;
    changed.m_graph = std::make_shared<const Graph>(std::move(graph));
    return changed;
}

std::vector<at::Tensor> Runner::run(const Graph& variant, const at::Tensor& inputs,
                                    const Observer& observe) const {
    int count = 0;
    std::vector<at::Tensor> outputs = interpret(
        variant, inputs.to(m_type), m_progress, [&](const Node& node, Slot slot, const at::Tensor& value) {
            if (++count % kNodesBetweenCancellations == 0 && value.requires_grad()) {
                value.register_hook(
                    [progress = &m_progress](const at::Tensor&) { progress->throwIfCancelled(); });
            }
            if (observe) {
                observe(node, slot, value);
            }
        });
    outputs.front() = outputs.front().to(at::kFloat);
    return outputs;
}

at::Tensor Runner::logitsOf(const at::Tensor& inputs) const {
    return run(*m_graph, inputs).front();
}

at::Tensor Runner::probabilitiesOf(const at::Tensor& logits) const {
    const at::Tensor exact = logits.to(at::kDouble);
    if (logits.size(1) == 1) { // a sigmoid is a softmax against zero
        return at::cat({at::zeros_like(exact), exact}, 1).softmax(1);
    }
    return m_isMultiLabel ? exact.sigmoid() : exact.softmax(1);
}

std::int64_t Runner::chooseBatchSize() const {
    std::int64_t bytes = 1;
    for (const Node& node : m_graph->nodes) {
        bytes += elementCount(m_graph->shapes.at(node.results.front())) * 4;
    }
    const std::int64_t size = std::clamp<std::int64_t>(
        (m_input.is_cuda() ? kBatchBytesOnCuda : kBatchBytesOnCpu) / bytes, 1, kLargestBatch);
    if (size == 1 || !m_graph->isImported) {
        return size;
    }
    const at::Tensor other = m_input.flip({2, 3}).mul(0.5);
    const at::Tensor singly = at::cat({logitsOf(m_input), logitsOf(other)});
    try {
        const at::Tensor together = logitsOf(at::cat({m_input, other}));
        const double tolerance =
            (m_type == at::kFloat && !m_input.is_cuda() ? 1e-4 : 2e-2) * singly.abs().max().item<double>();
        return together.sizes() == singly.sizes() && together.allclose(singly, 0, tolerance) ? size : 1;
    } catch (const Error&) {
        return 1;
    }
}

void Runner::inBatches(const std::string& activity, std::int64_t count,
                       const std::function<at::Tensor(std::int64_t)>& make,
                       const std::function<void(std::int64_t, const at::Tensor&)>& take) {
    m_batchSize = m_batchSize > 0 ? m_batchSize : chooseBatchSize();
    for (std::int64_t first = 0; first < count; first += m_batchSize) {
        m_progress.report(activity, first, count);
        std::vector<at::Tensor> batch;
        for (std::int64_t index = first; index < std::min(first + m_batchSize, count); ++index) {
            batch.push_back(make(index));
        }
        take(first, at::cat(batch));
    }
}

std::string Runner::firstNonFiniteLayer() const {
    std::string layer;
    run(*m_graph, m_input, [&](const Node& node, Slot, const at::Tensor& value) {
        // A mask of minus infinity before a softmax is as it should be.
        if (layer.empty() &&
            (value.isnan().any().item<bool>() || (!node.calls("aten::masked_fill") && !allFinite(value)))) {
            layer = node.layer;
        }
    });
    return layer;
}

} // namespace loupe
