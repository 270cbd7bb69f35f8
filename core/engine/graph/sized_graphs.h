#pragma once

#include "core/base/progress.h"
#include "core/engine/graph/graph.h"

#include <deque>
#include <memory>
#include <mutex>

namespace loupe {

/// A model's graph for each size of input, with the shapes of its values. Threads may share it.
class SizedGraphs {
public:
    using Make = std::function<Graph(const Shape& input, const Progress&)>;

    explicit SizedGraphs(Make make) : m_make(std::move(make)) {}
    /// For a graph that serves every size, so that only its shapes differ.
    SizedGraphs(Graph graph, at::Device device);

    std::shared_ptr<const Graph> at(const Shape& input, const Progress& progress) const;

private:
    Make m_make;
    mutable std::mutex m_making;
    mutable std::deque<std::shared_ptr<const Graph>> m_recent;
};

} // namespace loupe
