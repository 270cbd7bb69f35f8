#include "core/engine/probing/whole_network.h"

#include "core/engine/architectures/text/whole_text_model.h"
#include "core/engine/graph/device.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/importers/graph_ends.h"
#include "core/engine/importers/importers.h"
#include "core/saliency/families.h"

#include <ATen/core/grad_mode.h>

namespace loupe {

WholeNetwork loadWholeNetwork(const Path& path, const ModelOptions& options, const Progress& progress) {
    return blaming(path, [&] {
        const Checkpoint checkpoint = openCheckpoint(path, progress);
        const bool isText = !describesItsLayers(checkpoint) && options.module.empty();
        // One pass over a few tokens takes less time than copying the weights to a GPU.
        const Device device =
            resolveDevice(isText && options.device == Device::Auto ? Device::Cpu : options.device);
        const WholeGraphs whole = isText ? buildWholeTextModel(path, device, progress)
                                         : importWhole(checkpoint, options, torchDevice(device), progress);
        return WholeNetwork{whole.graphs, device, {whole.title, whole.usualInput, checkpoint.files}};
    });
}

WatchedRun::WatchedRun(const WholeNetwork& network, const NetworkInput& input, const Progress& progress)
    : m_graph(network.graphs->at(input.shape, progress)), m_input(input),
      m_device(torchDevice(network.device)), m_idCounts(idCountsOf(*m_graph)), m_progress(progress) {}

void WatchedRun::shareIdsWith(WatchedRun& other) {
    for (std::size_t place = 0; place < std::min(m_idCounts.size(), other.m_idCounts.size()); ++place) {
        m_idCounts[place] = other.m_idCounts[place] = std::min(m_idCounts[place], other.m_idCounts[place]);
    }
}

void WatchedRun::run(const std::map<Slot, std::string>& valueNames, bool keepsGradients,
                     const Watcher& watch) {
    std::multimap<Slot, Slot> inOutline;
    for (const auto& [slot, name] : valueNames) {
        if (m_graph->namedValues.contains(name)) {
            inOutline.emplace(m_graph->namedValues.at(name), slot);
        }
    }
    const auto named = std::ranges::find(m_graph->outputs, kLogits, &NamedSlot::name);
    const Slot scores =
        beforeSquashing(*m_graph, (named == m_graph->outputs.end() ? m_graph->outputs.front() : *named).slot)
            .logits;
    const auto see = [&](Slot slot, const at::Tensor& value) {
        if (!value.defined() || value.is_complex()) {
            return;
        }
        if (keepsGradients && value.is_floating_point() && !value.requires_grad()) {
            value.requires_grad_(); // it was made from token ids, or detached
        }
        m_scores = slot == scores ? value : m_scores;
        if (valueNames.empty()) {
            return watch(slot, value);
        }
        for (auto [each, end] = inOutline.equal_range(slot); each != end; ++each) {
            watch(each->second, value);
        }
    };
    const at::AutoGradMode mode(keepsGradients);
    std::map<Slot, at::Tensor> given = madeUpInputs(*m_graph, m_idCounts, m_device);
    if (at::Tensor& first = given.at(m_graph->input()); !m_input.values.empty()) {
        first = toTensor(m_input).to(first.options());
    }
    for (const auto& [slot, value] : given) {
        see(slot, value);
    }
    interpretFrom(*m_graph, std::move(given), m_progress,
                  [&](const Node&, Slot slot, const at::Tensor& value) { see(slot, value); });
}

std::string WatchedRun::goBackward() const {
    TORCH_CHECK(m_scores.defined() && m_scores.requires_grad(), "its output is not made of floats");
    const bool isOneRow =
        m_scores.dim() == 0 || m_scores.numel() == m_scores.size(-1) || m_scores.numel() == m_scores.size(1);
    (isOneRow ? m_scores.max() : m_scores.norm()).backward();
    return isOneRow ? "the top score" : "the output's norm";
}

} // namespace loupe
