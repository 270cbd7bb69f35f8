#include "core/saliency/runner.h"

#include "core/model/kernels/reused_buffers.h"
#include "core/model/passes/passes.h"
#include "core/tensor/read_tensor.h"

#include <ATen/Parallel.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros_like.h>

namespace loupe {
namespace {

/// Of all the values that a batch makes, which a backward pass keeps.
constexpr std::int64_t kBatchBytesOnCpu = 480LL << 20;
constexpr std::int64_t kBatchBytesOnThread = 24LL << 20;
constexpr std::int64_t kBatchBytesOnCuda = 4LL << 30;
constexpr std::int64_t kLargestBatch = 64;
constexpr int kNodesBetweenCancellations = 16;

} // namespace

bool allFinite(const at::Tensor& tensor) {
    return tensor.isfinite().all().item<bool>();
}

Runner::Runner(const SaliencyModel& model, const FloatArray& input, Precision precision,
               const Progress& progress)
    : m_source(model.classifier.graphFor(input.shape, progress)), m_graph(m_source), m_kept(model.kept),
      m_input(toTensor(input).to(model.classifier.device == Device::Cuda ? at::kCUDA : at::kCPU)),
      m_type(precision == Precision::BFloat16 ? at::kBFloat16 : at::kFloat),
      m_isMultiLabel(model.classifier.isMultiLabel), m_progress(progress),
      m_cancellation(std::make_shared<Progress>(progress)) {
    if (m_type != at::kFloat) {
        m_graph = std::make_shared<const Graph>(withPrecision(*m_graph, m_type));
    }
}

Runner Runner::through(Graph graph) const {
    Runner changed = *this;
    changed.m_source = changed.m_graph = std::make_shared<const Graph>(std::move(graph));
    changed.m_kept = std::make_shared<KeptWork>();
    changed.m_tuned.reset();
    return changed;
}

std::vector<at::Tensor> Runner::run(const Graph& variant, const at::Tensor& inputs,
                                    const Observer& observe) const {
    int count = 0;
    std::vector<at::Tensor> outputs = interpret(
        variant, inputs.to(m_type), m_progress, [&](const Node& node, Slot slot, const at::Tensor& value) {
            if (++count % kNodesBetweenCancellations == 0 && value.requires_grad()) {
                value.register_hook([weak = std::weak_ptr(m_cancellation)](const at::Tensor&) {
                    if (const auto progress = weak.lock()) {
                        progress->throwIfCancelled();
                    }
                });
            }
            if (observe) {
                observe(node, slot, value);
            }
        });
    outputs.front() = outputs.front().to(at::kFloat);
    return outputs;
}

at::Tensor Runner::logitsOf(const at::Tensor& inputs) const {
    return run(m_tuned ? m_tuned->graph : *m_graph, inputs).front();
}

at::Tensor Runner::probabilitiesOf(const at::Tensor& logits) const {
    const at::Tensor exact = logits.to(at::kDouble);
    if (logits.size(1) == 1) { // a sigmoid is a softmax against zero
        return at::cat({at::zeros_like(exact), exact}, 1).softmax(1);
    }
    return m_isMultiLabel ? exact.sigmoid() : exact.softmax(1);
}

/// An imported graph may have baked in its batch size, or its values' layout.
bool Runner::agreesInPairs(const Graph& variant) const {
    const at::Tensor other = m_input.flip({2, 3}).mul(0.5);
    const at::Tensor singly = at::cat({run(*m_graph, m_input).front(), run(*m_graph, other).front()});
    try {
        const at::Tensor together = run(variant, at::cat({m_input, other})).front();
        const double tolerance =
            (m_type == at::kFloat && !m_input.is_cuda() ? 1e-4 : 2e-2) * singly.abs().max().item<double>();
        return together.sizes() == singly.sizes() && together.allclose(singly, 0, tolerance);
    } catch (const Error&) {
        return false;
    }
}

TunedGraph Runner::tune() const {
    m_progress.report("Preparing the model for many runs");
    Graph graph = withFoldedNorms(*m_source);
    graph = withChannelsLast(m_type == at::kFloat ? withPackedLayers(std::move(graph))
                                                  : withPrecision(std::move(graph), m_type));
    std::int64_t bytes = 1;
    for (const Node& node : graph.nodes) {
        bytes += elementCount(graph.shapes.at(node.results.front())) * 4;
    }
    const std::int64_t threads = m_input.is_cuda() ? 1 : at::get_num_threads();
    std::int64_t size = m_input.is_cuda()
                            ? kBatchBytesOnCuda / bytes
                            : std::min(kBatchBytesOnCpu / bytes,
                                       threads * std::max<std::int64_t>(2, kBatchBytesOnThread / bytes));
    size = std::clamp<std::int64_t>(size > threads ? size / threads * threads : size, 1, kLargestBatch);
    if (graph.isImported && !agreesInPairs(graph)) {
        return {m_source, m_type, *m_graph, 1};
    }
    return {m_source, m_type, std::move(graph), size};
}

const TunedGraph& Runner::tuned() {
    if (!m_tuned) {
        const std::scoped_lock lock(m_kept->tuning);
        if (!m_kept->tuned || m_kept->tuned->source != m_source || m_kept->tuned->type != m_type) {
            m_kept->tuned.reset();
            m_kept->tuned = std::make_shared<TunedGraph>(tune());
        }
        m_tuned = m_kept->tuned;
    }
    return *m_tuned;
}

void Runner::inBatches(const std::string& activity, std::int64_t count,
                       const std::function<at::Tensor(std::int64_t)>& make,
                       const std::function<void(std::int64_t, const at::Tensor&)>& take) {
    const std::int64_t size = tuned().batchSize;
    const ReusedBuffers buffers;
    for (std::int64_t first = 0; first < count; first += size) {
        m_progress.report(activity, first, count);
        std::vector<at::Tensor> batch;
        for (std::int64_t index = first; index < std::min(first + size, count); ++index) {
            batch.push_back(make(index));
        }
        take(first, at::cat(batch));
    }
}

std::unique_ptr<PatchRunner> Runner::patchRunner() {
    return PatchRunner::helps(tuned().graph)
               ? std::make_unique<PatchRunner>(tuned().graph, m_input, m_progress)
               : nullptr;
}

void Runner::useTappedPass(Slot value,
                           const std::function<void(const at::Tensor&, const at::Tensor&)>& use) const {
    const std::scoped_lock lock(m_kept->tapping);
    TappedPass& pass = m_kept->tapped;
    if (pass.source != m_source || pass.type != m_type || pass.value != value || !pass.input.equal(m_input)) {
        pass = {};
        pass = {m_source, m_type, value, m_input, run(withTap(*m_graph, value), m_input)};
    }
    pass.outputs.back().mutable_grad().reset();
    use(pass.outputs.front(), pass.outputs.back());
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
