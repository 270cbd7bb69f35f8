#pragma once

#include "core/engine/graph/interpreter.h"
#include "core/engine/graph/sized_graphs.h"
#include "core/network/network_calls.h"
#include "core/saliency/classifier_facts.h"

namespace loupe {

/// A model as its author wrote it: with its own inputs, and every output.
struct WholeNetwork {
    std::shared_ptr<const SizedGraphs> graphs;
    Device device = Device::Cpu;
    NetworkFacts facts;
};

WholeNetwork loadWholeNetwork(const Path& path, const ModelOptions& options, const Progress& progress);

/// Sees a value under its slot in an outline.
using Watcher = std::function<void(Slot slot, const at::Tensor& value)>;

/// One run of a whole network.
class WatchedRun {
public:
    WatchedRun(const WholeNetwork& network, const NetworkInput& input, const Progress& progress);

    /// Made-up ids are then the same for both, and within the tables of both.
    void shareIdsWith(WatchedRun& other);
    /// `valueNames` are the outline's. The inputs are seen too. With `keepsGradients`, every float that
    /// follows from them takes part in a backward pass.
    void run(const std::map<Slot, std::string>& valueNames, bool keepsGradients, const Watcher& watch);
    /// After a run that kept gradients. Returns what was differentiated, in words.
    std::string goBackward() const;

private:
    std::shared_ptr<const Graph> m_graph;
    const NetworkInput& m_input;
    at::Device m_device;
    std::vector<std::int64_t> m_idCounts;
    const Progress& m_progress;
    at::Tensor m_scores;
};

} // namespace loupe
