#include "core/network/pairing.h"

#include "core/base/text.h"
#include "core/network/wiring.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace loupe {
namespace {

/// Of the values whose norms are nearest, or of the next units of one size.
constexpr std::size_t kCandidatesTried = 6;

/// One model's side of a pairing.
struct PairedSide {
    PairedSide(const Outline& outline, const std::map<Slot, TwoRuns::Value>& measured)
        : wiring(outline), values(measured), units(wiring.units()), isNodePaired(outline.nodes.size()) {
        for (const WeightedUnit& unit : units) {
            for (const int node : unit.nodes) {
                inUnits.insert(outline.nodes[node].outputs.front());
            }
        }
        for (const auto& [slot, value] : values) {
            if (std::isfinite(value.norm)) {
                byNorm.emplace(std::pair(value.size, value.norm), slot);
            }
        }
        for (const Layer& layer : outline.layers) {
            layers.emplace(layer.name, layer.output);
            namesOfValues.emplace(layer.output, layer.name);
        }
    }

    bool isFree(Slot slot) const { return values.contains(slot) && !partners.contains(slot); }
    const Outline::Node& node(int place) const { return wiring.outline().nodes[place]; }

    /// Those that might equal a value, the likeliest first.
    std::vector<Slot> valuesNear(const TwoRuns::Value& wanted) const {
        std::vector<std::pair<double, Slot>> near;
        const auto middle = byNorm.lower_bound({wanted.size, wanted.norm});
        auto first = middle;
        for (std::size_t step = 0; step < kCandidatesTried && first != byNorm.begin(); ++step) {
            --first;
        }
        for (std::size_t step = 0; step < 2 * kCandidatesTried && first != byNorm.end(); ++step, ++first) {
            const double gap = std::abs(first->first.second - wanted.norm);
            if (first->first.first == wanted.size && gap <= kDifferenceThatCounts * wanted.norm) {
                near.emplace_back(gap, first->second);
            }
        }
        std::ranges::sort(near);
        std::vector<Slot> slots;
        std::ranges::transform(near, std::back_inserter(slots), &std::pair<double, Slot>::second);
        return slots;
    }

    std::string nameOf(Slot slot) const {
        const Outline::Node* producer = wiring.producerOf(slot);
        return namesOfValues.contains(slot) ? namesOfValues.at(slot)
               : producer != nullptr        ? producer->layer
                                            : "";
    }

    Wiring wiring;
    const std::map<Slot, TwoRuns::Value>& values;
    std::vector<WeightedUnit> units;
    std::set<Slot> inUnits;
    std::multimap<std::pair<std::int64_t, double>, Slot> byNorm;
    std::map<std::string, Slot> layers;
    std::map<Slot, std::string> namesOfValues; ///< the innermost layer that returns each
    std::map<Slot, Slot> partners;
    std::set<Slot> equalled;
    std::vector<bool> isNodePaired;
};

class Pairer {
public:
    Pairer(const Outline& a, const Outline& b, const TwoRuns& runs)
        : m_a(a, runs.a), m_b(b, runs.b), m_runs(runs) {}

    Pairing pair() {
        pairEqualValues();
        pairUnits();
        followPairs();
        pairByName();
        followPairs();
        Pairing pairing{.outputs = pairOutputs(), .onlyInA = unpairedIn(m_a), .onlyInB = unpairedIn(m_b)};
        pairing.layers = pairedLayers();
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

    void joinUnits(const WeightedUnit& a, const WeightedUnit& b) {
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
                while (next != end && candidates.size() < kCandidatesTried) {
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

    std::vector<NamedPair> pairOutputs() {
        const std::vector<NamedSlot>& ofA = m_a.wiring.outline().outputs;
        const std::vector<NamedSlot>& ofB = m_b.wiring.outline().outputs;
        std::vector<NamedPair> pairs;
        for (std::size_t place = 0; place < ofA.size(); ++place) {
            const Slot slot = ofA[place].slot;
            auto other = std::ranges::find_if(ofB, [&](const NamedSlot& each) {
                return m_a.partners.contains(slot) && m_a.partners.at(slot) == each.slot;
            });
            other = other == ofB.end() ? std::ranges::find(ofB, ofA[place].name, &NamedSlot::name) : other;
            other = other == ofB.end() && place < ofB.size()
                        ? ofB.begin() + static_cast<std::ptrdiff_t>(place)
                        : other;
            if (other != ofB.end()) {
                join(slot, other->slot);
                pairs.push_back({ofA[place].name, other->name, measured(slot, other->slot)});
            }
        }
        return pairs;
    }

    std::vector<NamedPair> pairedLayers() {
        std::vector<NamedPair> pairs;
        for (const auto& [name, slot, alias] : m_a.wiring.outline().layers) {
            const auto named = m_b.layers.find(name);
            const auto partner = m_a.partners.find(slot);
            // The other's module of this name goes on after it has computed the same.
            const bool goesOn = named != m_b.layers.end() && m_a.equalled.contains(slot) &&
                                named->second > partner->second && m_b.isFree(named->second) &&
                                meansTheSame(name, slot, named->second);
            if (goesOn || (named != m_b.layers.end() && partner != m_a.partners.end() &&
                           partner->second == named->second)) {
                pairs.push_back({name, name, measured(slot, named->second)});
            } else if (partner != m_a.partners.end()) {
                pairs.push_back({name, m_b.nameOf(partner->second), measured(slot, partner->second)});
            }
        }
        for (const NamedSlot& output : m_a.wiring.outline().outputs) {
            if (!m_a.namesOfValues.contains(output.slot) && m_a.partners.contains(output.slot)) {
                const Slot other = m_a.partners.at(output.slot);
                pairs.push_back({m_a.nameOf(output.slot), m_b.nameOf(other), measured(output.slot, other)});
            }
        }
        return pairs;
    }

    /// An operator that one file has whole and the other spells out leaves unpaired steps, which lead on to a
    /// paired result by arithmetic or attention. They are no added layers.
    static std::vector<int> unpairedIn(const PairedSide& side) {
        std::vector<int> unpaired;
        for (int place = 0; place < std::ssize(side.isNodePaired); ++place) {
            const Outline::Node& node = side.node(place);
            const OpKind kind = side.wiring.kindOf(place);
            if (side.isNodePaired[place] || node.outputs.empty() || !side.isFree(node.outputs.front()) ||
                kind == OpKind::Attention || (kind >= OpKind::Arithmetic && kind != OpKind::Other)) {
                continue;
            }
            const auto goesOnSpelling = [&](int user) {
                const Outline::Node& next = side.node(user);
                const OpKind nextKind = side.wiring.kindOf(user);
                const bool isFoldedIn = kind != OpKind::Activation && !next.outputs.empty() &&
                                        side.equalled.contains(next.outputs.front());
                const bool addsShortcut = next.inputs.size() > 1 && lowerCase(next.op).ends_with("add");
                return isFoldedIn || nextKind == OpKind::Attention ||
                       (!isWeighted(kind) && nextKind == OpKind::Arithmetic && !addsShortcut);
            };
            if (std::ranges::none_of(side.wiring.usersOf(node.outputs.front()), goesOnSpelling)) {
                unpaired.push_back(place);
            }
        }
        return unpaired;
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
