#include "core/network/network.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

namespace loupe {
namespace {

/// Tells whether two modules differ only in their weights' values.
class Likeness {
public:
    Likeness(const Outline& outline, const LayerTree& tree) : m_outline(outline), m_tree(tree) {}

    bool repeats(int first, int second) {
        const auto isOfFirst = [&](Slot slot) { return m_twins.contains(slot); };
        // Weights alone have no edges.
        return isAlike(first, second) &&
               (m_outline.outputs.empty() || std::ranges::any_of(m_read, isOfFirst));
    }

private:
    bool isAlike(int first, int second) {
        const LayerTree::Entry& a = m_tree.entries[first];
        const LayerTree::Entry& b = m_tree.entries[second];
        if (a.children.size() != b.children.size() || (a.node < 0) != (b.node < 0)) {
            return false;
        }
        if (a.node >= 0) {
            return isAlike(m_outline.nodes[a.node], m_outline.nodes[b.node]);
        }
        return std::ranges::equal(a.children, b.children, [this](int x, int y) { return isAlike(x, y); });
    }

    bool isAlike(const Outline::Node& a, const Outline::Node& b) {
        const auto hasSameShape = [&](Slot x, Slot y) {
            const Shape* first = m_outline.shapeOf(x);
            const Shape* second = m_outline.shapeOf(y);
            return first == nullptr || second == nullptr ? first == second : *first == *second;
        };
        const auto isWiredAlike = [&](Slot x, Slot y) { return !m_twins.contains(x) || m_twins.at(x) == y; };
        const auto hasSameWeight = [&](int x, int y) {
            return m_outline.weights[x].shape == m_outline.weights[y].shape;
        };
        if (a.op != b.op || !std::ranges::equal(a.weights, b.weights, hasSameWeight) ||
            a.settings != b.settings || !std::ranges::equal(a.outputs, b.outputs, hasSameShape) ||
            !std::ranges::equal(a.inputs, b.inputs, isWiredAlike)) {
            return false;
        }
        for (std::size_t place = 0; place < a.outputs.size(); ++place) {
            m_twins[a.outputs[place]] = b.outputs[place];
        }
        m_read.insert(b.inputs.begin(), b.inputs.end());
        return true;
    }

    const Outline& m_outline;
    const LayerTree& m_tree;
    std::unordered_map<Slot, Slot> m_twins;
    std::set<Slot> m_read; ///< by the second
};

class PartMaker {
public:
    explicit PartMaker(Network& network) : m_network(network), m_tree(layerTreeOf(network.outline)) {}

    void make() {
        const Outline& outline = m_network.outline;
        m_network.layers = layerRowsOf(m_tree);
        begin({.counts = m_tree.entries[LayerTree::kRoot].total});
        for (const auto& [name, slot] : outline.inputs) {
            m_network.producers[slot] = begin({Part::Kind::Input, name, name, Network::kRoot});
            m_network.parts.back().output = slot;
        }
        addChildren(LayerTree::kRoot, Network::kRoot, "");
        for (const auto& [name, slot] : outline.outputs) {
            begin({Part::Kind::Output, name, name, Network::kRoot});
            m_network.parts.back().output = slot;
        }
        finish(Network::kRoot);
    }

private:
    int begin(Part part) {
        const int place = static_cast<int>(m_network.parts.size());
        part.end = place + 1;
        if (part.parent >= 0) {
            m_network.parts[part.parent].children.push_back(place);
        }
        m_network.parts.push_back(std::move(part));
        return place;
    }

    void finish(int part) { m_network.parts[part].end = static_cast<int>(m_network.parts.size()); }

    /// Past the modules that hold one thing only.
    int innermost(int entry) const {
        while (m_tree.entries[entry].children.size() == 1) {
            entry = m_tree.entries[entry].children.front();
        }
        return entry;
    }

    /// A bare number says too little, so it keeps its list's name.
    static std::string labelWithin(const std::string& name, const std::string& outer) {
        if (outer.empty() || !name.starts_with(outer + '.')) {
            return name;
        }
        const std::string own = name.substr(outer.size() + 1);
        return parseInteger(own) ? name.substr(outer.rfind('.') + 1) : own;
    }

    /// Of modules that each hold only the next: the outermost that is called, or around one node the
    /// innermost.
    int namingEntry(int outermost) const {
        const int inner = innermost(outermost);
        if (m_tree.entries[inner].node >= 0) {
            return m_tree.entries[inner].name.empty() && inner != outermost ? m_tree.entries[inner].parent
                                                                            : inner;
        }
        while (outermost != inner && !m_tree.entries[outermost].hasReturned) {
            outermost = m_tree.entries[outermost].children.front();
        }
        return outermost;
    }

    void addEntry(int outermost, int parent, const std::string& outerPath) {
        const int place = innermost(outermost);
        const LayerTree::Entry& entry = m_tree.entries[place];
        const LayerTree::Entry& named = m_tree.entries[namingEntry(outermost)];
        Part part{.kind = entry.node < 0 ? Part::Kind::Module : Part::Kind::Operation,
                  .name = named.name,
                  .label = labelWithin(named.name, outerPath),
                  .parent = parent,
                  .node = entry.node,
                  .output = entry.output,
                  .counts = entry.total};
        if (entry.node >= 0) {
            const Outline::Node& node = m_network.outline.nodes[entry.node];
            part.opKind = kindOf(m_network.outline, node);
            for (const Slot output : node.outputs) {
                m_network.producers[output] = static_cast<int>(m_network.parts.size());
            }
        }
        const int added = begin(std::move(part));
        addChildren(place, added, named.path);
        finish(added);
        findMain(added);
    }

    void findMain(int module) {
        std::vector<Part>& parts = m_network.parts;
        std::vector<int> telling;
        for (const int child : parts[module].children) {
            const Outline::Node* node = m_network.nodeOf(child);
            const bool isBias = node != nullptr && node->op == "Add" && node->inputs.size() == 1 &&
                                telling.size() == 1 && parts[telling.front()].opKind <= OpKind::Linear;
            if (node == nullptr || (parts[child].opKind != OpKind::Rearrangement && !isBias)) {
                telling.push_back(child);
            }
        }
        if (telling.size() == 1 && parts[telling.front()].node >= 0 && m_network.hasGraph()) {
            parts[module].main = telling.front();
            parts[module].opKind = parts[telling.front()].opKind;
        }
    }

    void addRepeat(std::span<const int> members, int parent, const std::string& outerPath) {
        const int repeat = begin({.kind = Part::Kind::Repeat, .parent = parent});
        for (const int member : members) {
            addEntry(member, repeat, outerPath);
            m_network.parts[repeat].counts += m_tree.entries[member].total;
        }
        finish(repeat);
        Part& part = m_network.parts[repeat];
        const Part& first = m_network.parts[part.children.front()];
        const Part& last = m_network.parts[part.children.back()];
        part.output = last.output;
        // "layer1.1" to "layer1.2" is "layer1.1–2".
        const std::size_t shared = std::ranges::mismatch(first.label, last.label).in2 - last.label.begin();
        const std::string ending =
            last.label.substr(last.label.substr(0, shared).find_last_not_of("0123456789") + 1);
        const bool isNumbered = !ending.empty() && ending.front() >= '0' && ending.front() <= '9';
        part.name = fmt::format("{}–{}", first.name, isNumbered ? ending : last.label);
        part.label = fmt::format("{}–{}", first.label, isNumbered ? ending : last.label);
    }

    void addChildren(int entry, int parent, const std::string& outerPath) {
        const std::vector<int>& children = m_tree.entries[entry].children;
        for (std::size_t first = 0, end = 1; first < children.size(); first = end++) {
            const bool isGroup = m_tree.entries[innermost(children[first])].node < 0;
            while (isGroup && end < children.size() &&
                   Likeness(m_network.outline, m_tree).repeats(children[end - 1], children[end])) {
                ++end;
            }
            if (end - first == 1) {
                addEntry(children[first], parent, outerPath);
            } else if (end - first < children.size() || entry == LayerTree::kRoot) {
                addRepeat(std::span(children).subspan(first, end - first), parent, outerPath);
            } else { // a list of blocks is itself the repeat
                m_network.parts[parent].kind = Part::Kind::Repeat;
                std::ranges::for_each(children, [&](int member) { addEntry(member, parent, outerPath); });
            }
        }
    }

    Network& m_network;
    LayerTree m_tree;
};

/// A layer's name may have or lack a wrapper's before it.
bool endsAlike(std::string_view first, std::string_view second) {
    if (first.size() < second.size()) {
        std::swap(first, second);
    }
    return !second.empty() && first.ends_with(second) &&
           (first.size() == second.size() || first[first.size() - second.size() - 1] == '.' ||
            first[first.size() - second.size() - 1] == '/');
}

/// The first input's first size, if the products keep that axis apart. A sequence's steps or a graph's nodes
/// may come first too, but attention, recurrence and an adjacency matrix mix those.
std::int64_t batchOf(const Outline& outline) {
    const Shape* input = outline.inputs.empty() ? nullptr : outline.shapeOf(outline.inputs.front().slot);
    if (input == nullptr || input->size() < 2 || input->front() < 2) {
        return 1;
    }
    const std::int64_t batch = input->front();
    bool isFirst = true;
    for (const Outline::Node& node : outline.nodes) {
        const Shape* output = node.macs > 0 && !node.inputs.empty() && !node.outputs.empty()
                                  ? outline.shapeOf(node.outputs.front())
                                  : nullptr;
        if (output == nullptr || output->empty()) {
            continue;
        }
        const bool mixes =
            kindOf(outline, node) == OpKind::Attention && (output->size() == 2 || !node.weights.empty());
        const bool leads = std::exchange(isFirst, false) && output->size() > 2 ? output->front() == batch
                                                                               : output->front() % batch == 0;
        if (input->size() < 4 && (mixes || !leads)) {
            return 1;
        }
    }
    return batch;
}

} // namespace

const Outline::Node* Network::nodeOf(int part) const {
    return parts[part].node < 0 ? nullptr : &outline.nodes[parts[part].node];
}

const Shape* Network::outputShapeOf(int part) const {
    return parts[part].output ? outline.shapeOf(*parts[part].output) : nullptr;
}

std::vector<Slot> Network::inputsOf(int part) const {
    if (parts[part].kind == Part::Kind::Output) {
        return {*parts[part].output};
    }
    return parts[part].node < 0 ? std::vector<Slot>() : nodeOf(part)->inputs;
}

std::vector<int> Network::weightsIn(int part) const {
    std::vector<int> weights;
    std::set<int> seen;
    for (int inner = part; inner < parts[part].end; ++inner) {
        if (const Outline::Node* node = nodeOf(inner)) {
            std::ranges::copy_if(node->weights, std::back_inserter(weights),
                                 [&](int weight) { return seen.insert(weight).second; });
        }
    }
    return weights;
}

int Network::partOfLayer(std::string_view name) const {
    auto found = std::ranges::find_if(parts, [&](const Part& part) {
        return part.name == name && part.kind != Part::Kind::Input && part.kind != Part::Kind::Output;
    });
    if (found == parts.end()) { // it holds one thing only, and goes by that one's name
        const std::string prefix = fmt::format("{}.", name);
        found = std::ranges::find_if(parts, [&](const Part& part) { return part.name.starts_with(prefix); });
    }
    return found == parts.end() || name.empty() ? -1 : static_cast<int>(found - parts.begin());
}

int Network::partOfWeight(std::string_view name) const {
    auto weight = std::ranges::find(outline.weights, name, &Outline::Weight::name);
    if (weight == outline.weights.end()) {
        weight = std::ranges::find_if(
            outline.weights, [&](const Outline::Weight& each) { return endsAlike(each.name, name); });
    }
    for (int part = 0; part < std::ssize(parts); ++part) {
        const Outline::Node* node = nodeOf(part);
        if (node != nullptr && std::ranges::count(node->weights, weight - outline.weights.begin()) > 0) {
            return part;
        }
    }
    return -1;
}

std::string Network::layerOf(int part) const {
    while (part != kRoot && parts[part].name.empty()) {
        part = parts[part].parent;
    }
    return parts[part].name;
}

Network networkOf(Outline outline) {
    Network network{std::move(outline)};
    network.batch = batchOf(network.outline);
    for (Outline::Node& node : network.outline.nodes) {
        node.macs /= node.macs > 0 ? network.batch : 1;
    }
    PartMaker(network).make();
    return network;
}

} // namespace loupe
