#include "core/engine/attribution/tuned_graph.h"

#include "core/engine/graph/device.h"
#include "core/engine/graph/interpreter.h"
#include "core/engine/graph/passes/passes.h"

#include <ATen/Parallel.h>
#include <ATen/ops/cat.h>

#include <algorithm>

namespace loupe {
namespace {

constexpr std::int64_t kBatchBytesOnCpu = 480LL << 20;
constexpr std::int64_t kBatchBytesOnThread = 24LL << 20;
constexpr std::int64_t kLargestBatchOnCpu = 64;
/// A larger batch is no faster, and the GPU may be training too.
constexpr std::int64_t kBatchBytesOnCuda = 10LL << 30;
constexpr std::int64_t kLargestBatchOnCuda = 256;
/// Gradients and cuDNN's workspace need as much again, and a third is left to others.
constexpr std::int64_t kSharesOfFreeMemory = 3;

/// An imported graph may have baked in its batch size, or its values' layout.
bool agreeInPairs(const Graph& plain, const Graph& tuned, const at::Tensor& input) {
    const at::Tensor other = input.flip({2, 3}).mul(0.5);
    const at::Tensor singly = at::cat({interpret(plain, input).front(), interpret(plain, other).front()});
    try {
        const at::Tensor together = interpret(tuned, at::cat({input, other})).front();
        const double tolerance = (input.scalar_type() == at::kFloat && !input.is_cuda() ? 1e-4 : 2e-2) *
                                 singly.abs().max().item<double>();
        return together.sizes() == singly.sizes() && together.allclose(singly, 0, tolerance);
    } catch (const Error&) {
        return false;
    }
}

} // namespace

Graph Variant::of(Graph graph) const {
    graph = change != nullptr ? change(std::move(graph)) : std::move(graph);
    return tap ? withTap(std::move(graph), *tap) : graph;
}

TunedGraph::TunedGraph(std::shared_ptr<const Graph> source, at::ScalarType type, Variant variant,
                       const at::Tensor& input)
    : m_source(std::move(source)), m_type(type), m_variant(variant),
      m_graph(withClassTokenAlone(withFoldedNorms(variant.of(*m_source)))), m_isOnCuda(input.is_cuda()) {
    m_graph = withChannelsLast(type == at::kFloat ? withFusedLayers(std::move(m_graph))
                                                  : withPrecision(std::move(m_graph), type));
    for (const Node& node : m_graph.nodes) {
        m_bytesForInput += elementCount(m_graph.shapes.at(node.results.front())) * 4;
    }
    if (m_graph.isImported) {
        Graph plain = withPrecision(variant.of(*m_source), type);
        m_takesBatches = agreeInPairs(plain, m_graph, input.to(type));
        if (!m_takesBatches) {
            m_graph = std::move(plain);
        }
    }
    m_canReplay = m_isOnCuda && Replay::suits(m_graph);
}

std::int64_t TunedGraph::batchSizeFor(std::int64_t count) const {
    if (!m_takesBatches) {
        return 1;
    }
    if (m_isOnCuda) {
        const std::int64_t bytes = std::min(kBatchBytesOnCuda, freeCudaBytes() / kSharesOfFreeMemory);
        const std::int64_t most = std::clamp<std::int64_t>(bytes / m_bytesForInput, 1, kLargestBatchOnCuda);
        const std::int64_t batches = (count + most - 1) / most; // equal ones share cuDNN's plans
        return (count + batches - 1) / batches;
    }
    const std::int64_t threads = at::get_num_threads();
    const std::int64_t size =
        std::min(kBatchBytesOnCpu / m_bytesForInput,
                 threads * std::max<std::int64_t>(2, kBatchBytesOnThread / m_bytesForInput));
    return std::clamp<std::int64_t>(size > threads ? size / threads * threads : size, 1, kLargestBatchOnCpu);
}

Replay* TunedGraph::replay(bool goesBackward) const {
    if (!m_canReplay) {
        return nullptr;
    }
    return goesBackward ? &m_backward : &m_forward;
}

} // namespace loupe
