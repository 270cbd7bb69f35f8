#pragma once

#include "core/network/pairing.h"
#include "core/network/wiring.h"

#include <set>

namespace loupe {

/// One model's side of a pairing, as it is worked out.
struct PairedSide {
    PairedSide(const Outline& outline, const std::map<Slot, TwoRuns::Value>& measured);

    bool isFree(Slot slot) const { return values.contains(slot) && !partners.contains(slot); }
    const Outline::Node& node(int place) const { return wiring.outline().nodes[place]; }
    /// Those that might equal a value, the likeliest first.
    std::vector<Slot> valuesNear(const TwoRuns::Value& wanted) const;
    std::string nameOf(Slot slot) const;
    /// The layers that the other side lacks. An operator that one file has whole and the other spells out
    /// leaves unpaired steps too, which lead on by arithmetic or attention. Those are not listed.
    std::vector<int> unpairedNodes() const;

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

} // namespace loupe
