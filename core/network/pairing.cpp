#include "core/network/pairing.h"

#include "core/base/text.h"
#include "core/network/paired_side.h"

#include <algorithm>

namespace loupe {
namespace {

/// Of the next units with one key.
constexpr std::size_t kUnitsTried = 6;

class Pairer {
public:
    Pairer(const Outline& a, const Outline& b, const TwoRuns& runs)
        : m_a(a, runs.a), m_b(b, runs.b), m_runs(runs) {}

    Pairing pair() {
        pairEqualValues();
        undoExchanges();
        pairUnits();
        followPairs();
        pairByName();
        followPairs();
        Pairing pairing{
            .outputs = pairOutputs(), .onlyInA = m_a.unpairedNodes(), .onlyInB = m_b.unpairedNodes()};
        pairLayers(pairing);
        for (const auto& [a, b] : m_a.partners) {
            pairing.values.push_back(measured(a, b));
        }
        return pairing;
    }

private:
    ValuePair measured(Slot a, Slot b) {
        const auto [known, isNew] = m_differences.try_emplace({a, b});
        if (isNew) {
            known->second = m_runs.difference(a, b);
        }
        return {a, b, known->second};
    }

    void join(Slot a, Slot b) {
        if (m_a.isFree(a) && m_b.isFree(b)) {
            m_a.partners[a] = b;
            m_b.partners[b] = a;
        }
    }

    bool joinIfEqual(Slot a, Slot b) {
        if (!m_a.values.contains(a) || !m_b.values.contains(b) || isDifferent(measured(a, b).difference)) {
            return false;
        }
        m_a.partners.emplace(a, b);
        m_b.partners.emplace(b, a);
        m_a.equalled.insert(a);
        m_b.equalled.insert(b);
        return true;
    }

    void pairEqualValues() {
        for (const auto& [name, slot] : m_a.layers) {
            if (m_b.layers.contains(name)) {
                joinIfEqual(slot, m_b.layers.at(name));
            }
        }
        // Zeros equal any other zeros, and tell nothing of which layer is which.
        for (const auto& [slot, value] : m_a.values) {
            for (const Slot other : value.norm > 0 ? m_b.valuesNear(value) : std::vector<Slot>()) {
                if (m_a.isFree(slot)) {
                    joinIfEqual(slot, other);
                }
            }
        }
        for (const auto& [slot, value] : m_b.values) {
            for (const Slot other : value.norm > 0 ? m_a.valuesNear(value) : std::vector<Slot>()) {
                if (m_b.isFree(slot)) {
                    joinIfEqual(other, slot);
                }
            }
        }
    }

    /// Two layers that each give what the other's namesake gives have had their weights exchanged.
    void undoExchanges() {
        std::map<Slot, Slot> namesakes;
        for (const auto& [slot, name] : m_a.namesOfValues) {
            if (m_a.partners.contains(slot) && m_b.layers.contains(name) &&
                m_b.partners.contains(m_b.layers.at(name))) {
                namesakes[slot] = m_b.layers.at(name);
            }
        }
        std::vector<std::pair<Slot, Slot>> exchanged;
        for (const auto& [slot, namesake] : namesakes) {
            const auto second = namesakes.find(m_b.partners.at(namesake));
            if (second != namesakes.end() && second->second == m_a.partners.at(slot) &&
                isDifferent(measured(slot, namesake).difference)) {
                exchanged.emplace_back(slot, namesake);
            }
        }
        for (const auto& [slot, namesake] : exchanged) {
            m_a.partners[slot] = namesake;
            m_b.partners[namesake] = slot;
        }
    }

    void joinUnits(WeightedUnit a, WeightedUnit b) {
        // Where the convolutions agree as they are, a norm that only one has was not folded into the other.
        const auto partner = m_a.partners.find(a.beforeNorm);
        if (a.hasNorm() != b.hasNorm() && partner != m_a.partners.end() && partner->second == b.beforeNorm) {
            WeightedUnit& longer = a.hasNorm() ? a : b;
            longer.nodes.pop_back();
            longer.end = longer.beforeNorm;
        }
        join(a.end, b.end);
        if (a.hasNorm() == b.hasNorm()) {
            join(a.beforeNorm, b.beforeNorm);
        }
        join(m_a.wiring.sourceOf(m_a.node(a.nodes.front()).inputs.front()),
             m_b.wiring.sourceOf(m_b.node(b.nodes.front()).inputs.front()));
        std::ranges::for_each(a.nodes, [&](int node) { m_a.isNodePaired[node] = true; });
        std::ranges::for_each(b.nodes, [&](int node) { m_b.isNodePaired[node] = true; });
    }

    static bool isOpen(const PairedSide& side, const WeightedUnit& unit) {
        return !side.isNodePaired[unit.nodes.front()] && side.values.contains(unit.end);
    }

    /// Pairs each unit that is left with the nearest of the first few others that have one of its keys.
    template <class Key>
    void pairUnitsBy(const std::function<std::vector<Key>(const PairedSide&, const WeightedUnit&)>& keysOf) {
        std::multimap<Key, const WeightedUnit*> waiting;
        for (const WeightedUnit& unit : m_b.units) {
            for (const Key& key : isOpen(m_b, unit) ? keysOf(m_b, unit) : std::vector<Key>()) {
                waiting.emplace(key, &unit);
            }
        }
        for (const WeightedUnit& unit : m_a.units) {
            std::vector<const WeightedUnit*> candidates;
            for (const Key& key : isOpen(m_a, unit) ? keysOf(m_a, unit) : std::vector<Key>()) {
                auto [next, end] = waiting.equal_range(key);
                while (next != end && candidates.size() < kUnitsTried) {
                    if (isOpen(m_b, *next->second)) {
                        candidates.push_back((next++)->second);
                    } else {
                        next = waiting.erase(next);
                    }
                }
            }
            if (!candidates.empty()) {
                joinUnits(unit, *nearestOf(unit, candidates));
            }
        }
    }

    /// The first, unless another is near, and clearly nearer.
    const WeightedUnit* nearestOf(const WeightedUnit& unit,
                                  const std::vector<const WeightedUnit*>& candidates) {
        const WeightedUnit* nearest = candidates.front();
        for (const WeightedUnit* candidate : candidates) {
            if (measured(unit.end, candidate->end).difference <
                std::min(measured(unit.end, nearest->end).difference, 1.0) / 2) {
                nearest = candidate;
            }
        }
        return nearest;
    }

    void pairUnits() {
        pairUnitsBy<Slot>([&](const PairedSide& side, const WeightedUnit& unit) {
            std::vector<Slot> inB;
            for (const Slot slot : {unit.end, unit.beforeNorm}) {
                if (side.equalled.contains(slot)) {
                    inB.push_back(&side == &m_b ? slot : side.partners.at(slot));
                }
            }
            return inB;
        });
        pairUnitsBy<std::string>([](const PairedSide& side, const WeightedUnit& unit) {
            std::vector<std::string> modules;
            for (const int node : unit.nodes) {
                if (side.node(node).module == side.node(node).layer) {
                    modules.push_back(side.node(node).module);
                }
            }
            return modules;
        });
        pairUnitsBy<Shape>([](const PairedSide& side, const WeightedUnit& unit) {
            return std::vector<Shape>{{unit.weightCount, side.values.at(unit.end).size}};
        });
        // Two layers that read the same and differ in size: a head for other classes, or another stride.
        pairUnitsBy<Slot>([&](const PairedSide& side, const WeightedUnit& unit) {
            const Slot input = side.wiring.sourceOf(side.node(unit.nodes.front()).inputs.front());
            if (!side.partners.contains(input)) {
                return std::vector<Slot>();
            }
            return std::vector{&side == &m_b ? input : m_b.wiring.sourceOf(side.partners.at(input))};
        });
    }

    bool readsPartners(const Outline::Node& a, const Outline::Node& b) const {
        return a.inputs.size() == b.inputs.size() && std::ranges::all_of(a.inputs, [&](Slot input) {
                   const auto partner = m_a.partners.find(m_a.wiring.sourceOf(input));
                   return partner != m_a.partners.end() && std::ranges::any_of(b.inputs, [&](Slot other) {
                              return m_b.wiring.sourceOf(other) == m_b.wiring.sourceOf(partner->second);
                          });
               });
    }

    /// Arithmetic with a constant is left out: exporters spread a scale over a product as they like.
    void followPairs() {
        for (int place = 0; place < std::ssize(m_a.isNodePaired); ++place) {
            const Outline::Node& node = m_a.node(place);
            const OpKind kind = m_a.wiring.kindOf(place);
            const bool isTelling =
                kind == OpKind::Norm || kind == OpKind::Activation || kind == OpKind::Pooling ||
                (node.inputs.size() > 1 && (kind == OpKind::Arithmetic || kind == OpKind::Join));
            if (!isTelling || node.inputs.empty() || node.outputs.empty() || m_a.isNodePaired[place] ||
                !m_a.partners.contains(m_a.wiring.sourceOf(node.inputs.front()))) {
                continue;
            }
            const Slot input = m_a.partners.at(m_a.wiring.sourceOf(node.inputs.front()));
            for (const int other : m_b.wiring.usersOf(m_b.wiring.sourceOf(input))) {
                const Outline::Node& twin = m_b.node(other);
                if (m_b.wiring.kindOf(other) == kind && !m_b.isNodePaired[other] && !twin.outputs.empty() &&
                    readsPartners(node, twin)) {
                    join(node.outputs.front(), twin.outputs.front());
                }
            }
        }
    }

    /// A name that an exporter has numbered may be another node's in the other file.
    bool meansTheSame(const std::string& name, Slot a, Slot b) const {
        const Outline::Node* first = m_a.wiring.producerOf(a);
        const Outline::Node* second = m_b.wiring.producerOf(b);
        if (first == nullptr || second == nullptr || !m_a.values.contains(a) || !m_b.values.contains(b)) {
            return false;
        }
        // Of a module's several calls, PyTorch's exporter gives the plain name to the first, and we to the
        // last.
        if (m_a.layers.contains(name + "@1") != m_b.layers.contains(name + "@1")) {
            return false;
        }
        const bool isNumbered = first->layer == name && first->module != name;
        return !isNumbered || (first->op == second->op && readsPartners(*first, *second));
    }

    void pairByName() {
        for (const auto& [name, slot, alias] : m_a.wiring.outline().layers) {
            const auto other = m_b.layers.find(name);
            if (other != m_b.layers.end() && !m_a.inUnits.contains(slot) &&
                !m_b.inUnits.contains(other->second) && meansTheSame(name, slot, other->second)) {
                join(slot, other->second);
            }
        }
        // Masks and position biases read no float, and are not layers.
        std::map<std::pair<std::string, std::string>, Slot> others;
        for (const Outline::Node& node : m_b.wiring.outline().nodes) {
            if (node.op.starts_with("loupe::")) {
                others.emplace(std::pair(node.op, node.layer), node.outputs.front());
            }
        }
        for (const Outline::Node& node : m_a.wiring.outline().nodes) {
            if (const auto other = others.find({node.op, node.layer}); other != others.end()) {
                join(node.outputs.front(), other->second);
            }
        }
    }

    /// By name; else by place; and where one has fewer, by value.
    std::vector<NamedPair> pairOutputs() {
        const std::vector<NamedSlot>& ofA = m_a.wiring.outline().outputs;
        const std::vector<NamedSlot>& ofB = m_b.wiring.outline().outputs;
        std::vector<NamedPair> pairs;
        for (std::size_t place = 0; place < ofA.size(); ++place) {
            const auto& [name, slot] = ofA[place];
            auto other = parseInteger(name) ? ofB.end() : std::ranges::find(ofB, name, &NamedSlot::name);
            if (other == ofB.end() && ofA.size() != ofB.size() && m_a.partners.contains(slot)) {
                other = std::ranges::find(ofB, m_a.partners.at(slot), &NamedSlot::slot);
            }
            if (other == ofB.end() && place < ofB.size() &&
                (ofA.size() == ofB.size() || m_b.isFree(ofB[place].slot))) {
                other = ofB.begin() + static_cast<std::ptrdiff_t>(place);
            }
            if (other != ofB.end() && m_a.values.contains(slot) && m_b.values.contains(other->slot)) {
                join(slot, other->slot);
                pairs.push_back({name, other->name, measured(slot, other->slot)});
            }
        }
        return pairs;
    }

    /// Whether one side's module goes on from a value that is the end of the other's, as by a shortcut.
    static bool goesOn(const PairedSide& longer, Slot end, const PairedSide& shorter, Slot earlierEnd) {
        return longer.isFree(end) && shorter.equalled.contains(earlierEnd) &&
               shorter.partners.at(earlierEnd) < end;
    }

    void pairLayers(Pairing& pairing) {
        for (const auto& [name, slot, alias] : m_a.wiring.outline().layers) {
            const auto partner = m_a.partners.find(slot);
            const auto named = m_b.layers.find(name);
            const bool isNamesake = named != m_b.layers.end() && meansTheSame(name, slot, named->second);
            if (isNamesake &&
                (goesOn(m_a, slot, m_b, named->second) || goesOn(m_b, named->second, m_a, slot))) {
                pairing.layers.push_back({name, name, measured(slot, named->second)});
                const bool isOfA = m_a.isFree(slot);
                addLastStep(isOfA ? m_a : m_b, isOfA ? slot : named->second,
                            isOfA ? pairing.onlyInA : pairing.onlyInB);
            } else if (partner != m_a.partners.end()) {
                const bool hasName = named != m_b.layers.end() && named->second == partner->second;
                pairing.layers.push_back(
                    {name, hasName ? name : m_b.nameOf(partner->second), measured(slot, partner->second)});
            }
        }
        for (const NamedSlot& output : m_a.wiring.outline().outputs) {
            if (!m_a.namesOfValues.contains(output.slot) && m_a.partners.contains(output.slot)) {
                const Slot other = m_a.partners.at(output.slot);
                pairing.layers.push_back(
                    {m_a.nameOf(output.slot), m_b.nameOf(other), measured(output.slot, other)});
            }
        }
    }

    static void addLastStep(const PairedSide& side, Slot end, std::vector<int>& unpaired) {
        const auto node = static_cast<int>(side.wiring.producerOf(end) - side.wiring.outline().nodes.data());
        if (std::ranges::count(unpaired, node) == 0) {
            unpaired.push_back(node);
        }
    }

    PairedSide m_a;
    PairedSide m_b;
    const TwoRuns& m_runs;
    std::map<std::pair<Slot, Slot>, double> m_differences;
};

} // namespace

const ValuePair* Pairing::find(Slot inA) const {
    const auto found = std::ranges::lower_bound(values, inA, {}, &ValuePair::a);
    return found == values.end() || found->a != inA ? nullptr : &*found;
}

const NamedPair* Pairing::firstDifference() const {
    const auto found = std::ranges::find_if(
        layers, [](const NamedPair& pair) { return isDifferent(pair.values.difference); });
    return found == layers.end() ? nullptr : &*found;
}

Pairing pairValues(const Outline& a, const Outline& b, const TwoRuns& runs) {
    return Pairer(a, b, runs).pair();
}

} // namespace loupe
