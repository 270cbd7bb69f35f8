#include "core/engine/graph/sized_graphs.h"

#include "core/engine/graph/interpreter.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <memory>
#include <mutex>

namespace loupe {
namespace {

constexpr std::size_t kSizesKept = 3;

/// A batch of no inputs has every shape and costs no arithmetic.
Graph measured(Graph graph, Shape input, at::Device device, const Progress& progress) {
    graph.shapes[graph.input()] = input;
    input.front() = 0;
    interpret(graph, at::empty(input, at::TensorOptions(device)), progress,
              [&](const Node&, Slot slot, const at::Tensor& value) {
                  (graph.shapes[slot] = value.sizes().vec()).front() = 1;
              });
    return graph;
}

} // namespace

SizedGraphs::SizedGraphs(Graph graph, at::Device device)
    : m_make([graph = std::move(graph), device](const Shape& input, const Progress& progress) {
          return measured(graph, input, device, progress);
      }) {}

std::shared_ptr<const Graph> SizedGraphs::at(const Shape& input, const Progress& progress) const {
    const std::scoped_lock lock(m_making);
    for (const auto& graph : m_recent) {
        if (graph->shapes.at(graph->input()) == input) {
            return graph;
        }
    }
    m_recent.push_front(std::make_shared<const Graph>(m_make(input, progress)));
    m_recent.resize(std::min(m_recent.size(), kSizesKept));
    return m_recent.front();
}

} // namespace loupe
