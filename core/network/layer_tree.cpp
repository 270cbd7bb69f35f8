#include "core/network/layer_tree.h"

#include "core/base/bytes.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace loupe {
namespace {

/// Views recurse over the tree. The rest of a longer name stays in one piece.
constexpr int kDeepestLayer = 32;

class LayerGrouper {
public:
    explicit LayerGrouper(const Outline& outline) : m_outline(outline), m_isCounted(outline.weights.size()) {
        addEntry({});
        for (const Layer& layer : outline.layers) {
            m_callsLeft[layer.name.substr(0, layer.name.rfind('@'))].emplace(layer.output, layer.name);
        }
    }

    LayerTree group() {
        for (int node = 0; node < std::ssize(m_outline.nodes); ++node) {
            addNode(node);
        }
        for (int place = static_cast<int>(m_tree.entries.size()) - 1; place >= 0; --place) {
            LayerTree::Entry& entry = m_tree.entries[place];
            std::ranges::sort(entry.children, {}, [&](int child) { return m_states[child].turn; });
            if (entry.parent >= 0) {
                m_tree.entries[entry.parent].total += entry.total;
            }
        }
        return std::move(m_tree);
    }

private:
    struct State {
        int turn = 0; ///< orders siblings
        int latestTurnInside = 0;
        int depth = 0;
        bool isReadOutside = false;
    };

    int addEntry(LayerTree::Entry entry) {
        const int place = static_cast<int>(m_tree.entries.size());
        m_states.push_back({.depth = entry.parent < 0 ? 0 : m_states[entry.parent].depth + 1});
        m_tree.entries.push_back(std::move(entry));
        if (place != LayerTree::kRoot) {
            m_tree.entries[m_tree.entries[place].parent].children.push_back(place);
            moveToEnd(place);
        }
        return place;
    }

    void moveToEnd(int entry) {
        m_states[entry].turn = ++m_states[m_tree.entries[entry].parent].latestTurnInside;
    }

    int ancestorAtDepth(int entry, int depth) const {
        while (m_states[entry].depth > depth) {
            entry = m_tree.entries[entry].parent;
        }
        return entry;
    }

    /// Whether the node reads from a sibling that comes after this module.
    bool readsLaterSibling(const Outline::Node& node, int module) const {
        return std::ranges::any_of(node.inputs, [&](Slot input) {
            const auto producer = m_producers.find(input);
            if (producer == m_producers.end()) {
                return false;
            }
            const int sibling = ancestorAtDepth(producer->second, m_states[module].depth);
            return m_tree.entries[sibling].parent == m_tree.entries[module].parent &&
                   m_states[sibling].turn > m_states[module].turn;
        });
    }

    bool canJoin(const Outline::Node& node, int module) {
        const LayerTree::Entry& entry = m_tree.entries[module];
        if (m_tree.entries[module].hasReturned) { // a builder may add a reshape to a layer that it has named
            return m_callsLeft[entry.path].empty() &&
                   m_states[module].turn == m_states[entry.parent].latestTurnInside;
        }
        if (!readsLaterSibling(node, module)) {
            return true;
        }
        if (!m_states[module].isReadOutside) {
            moveToEnd(module);
        }
        return !m_states[module].isReadOutside;
    }

    int moduleFor(const Outline::Node& node) {
        int module = LayerTree::kRoot;
        for (std::size_t end = 0; end != std::string::npos && !node.module.empty();) {
            end = m_states[module].depth + 1 < kDeepestLayer ? node.module.find('.', end + 1)
                                                             : std::string::npos;
            const std::string path = node.module.substr(0, end);
            int& latest = m_latestCalls[{module, path}];
            if (latest == LayerTree::kRoot || !canJoin(node, latest)) {
                latest = addEntry({.path = path, .name = path, .parent = module});
            }
            module = latest;
        }
        return module;
    }

    void noteRead(int producer, int reader) {
        for (; producer != ancestorAtDepth(reader, m_states[producer].depth);
             producer = m_tree.entries[producer].parent) {
            m_states[producer].isReadOutside = true;
        }
    }

    void noteResults(const Outline::Node& node, int module) {
        if (m_tree.entries[module].hasReturned || node.outputs.empty()) {
            return;
        }
        LayerTree::Entry& entry = m_tree.entries[module];
        entry.output = node.outputs.front();
        std::multimap<Slot, std::string>& calls = m_callsLeft[entry.path];
        for (const Slot output : node.outputs) {
            if (const auto call = calls.find(output); call != calls.end()) {
                entry.output = output;
                entry.name = call->second;
                m_tree.entries[module].hasReturned = true;
                calls.erase(call);
                return;
            }
        }
    }

    Counts countsOf(const Outline::Node& node) {
        Counts counts{.macs = std::max<std::int64_t>(node.macs, 0), .hasAllMacs = node.macs != kUnknownSize};
        for (const int weight : node.weights) {
            if (m_outline.weights[weight].isLearnt && !m_isCounted[weight]) {
                counts += {.parameters = elementCount(m_outline.weights[weight].shape)};
                m_isCounted[weight] = true;
            }
        }
        return counts;
    }

    void addNode(int place) {
        const Outline::Node& node = m_outline.nodes[place];
        const bool isOwnLayer = node.layer != node.module && node.layer != kTopLevel;
        const int entry =
            addEntry({.name = isOwnLayer ? node.layer : "",
                      .parent = moduleFor(node),
                      .node = place,
                      .output = node.outputs.empty() ? std::nullopt : std::optional(node.outputs.front()),
                      .total = countsOf(node)});
        for (const Slot input : node.inputs) {
            if (m_producers.contains(input)) {
                noteRead(m_producers.at(input), entry);
            }
        }
        for (const Slot output : node.outputs) {
            m_producers[output] = entry;
        }
        for (int module = m_tree.entries[entry].parent; module >= 0; module = m_tree.entries[module].parent) {
            noteResults(node, module);
        }
    }

    const Outline& m_outline;
    LayerTree m_tree;
    std::vector<State> m_states;
    std::vector<bool> m_isCounted;
    std::unordered_map<Slot, int> m_producers;
    std::map<std::pair<int, std::string>, int> m_latestCalls;
    /// By a module's path: what each of its calls returns, and that call's name.
    std::unordered_map<std::string, std::multimap<Slot, std::string>> m_callsLeft;
};

void addRows(const LayerTree& tree, int place, int depth, std::vector<LayerRow>& rows) {
    const LayerTree::Entry& entry = tree.entries[place];
    Counts own = entry.node >= 0 ? entry.total : Counts();
    for (const int child : entry.children) {
        if (tree.entries[child].name.empty()) {
            own += tree.entries[child].total;
        }
    }
    if (place != LayerTree::kRoot) {
        rows.push_back({entry.name, depth++, entry.output, own, entry.total});
    } else if (own != Counts()) {
        rows.push_back({kTopLevel, depth, std::nullopt, own, own});
    }
    for (const int child : entry.children) {
        if (!tree.entries[child].name.empty()) {
            addRows(tree, child, depth, rows);
        }
    }
}

} // namespace

Counts& Counts::operator+=(const Counts& more) {
    parameters = checkedSum(parameters, more.parameters);
    macs = checkedSum(macs, more.macs);
    hasAllMacs = hasAllMacs && more.hasAllMacs;
    return *this;
}

LayerTree layerTreeOf(const Outline& outline) {
    return LayerGrouper(outline).group();
}

std::vector<LayerRow> layerRowsOf(const LayerTree& tree) {
    std::vector<LayerRow> rows;
    addRows(tree, LayerTree::kRoot, 0, rows);
    return rows;
}

} // namespace loupe
