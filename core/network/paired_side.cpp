#include "core/network/paired_side.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

/// To each side of a norm.
constexpr std::size_t kNearestTried = 6;

} // namespace

PairedSide::PairedSide(const Outline& outline, const std::map<Slot, TwoRuns::Value>& measured)
    : wiring(outline), values(measured), units(wiring.units()), isNodePaired(outline.nodes.size()) {
    for (const WeightedUnit& unit : units) {
        for (const int place : unit.nodes) {
            inUnits.insert(outline.nodes[place].outputs.front());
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

std::vector<Slot> PairedSide::valuesNear(const TwoRuns::Value& wanted) const {
    std::vector<std::pair<double, Slot>> near;
    const auto middle = byNorm.lower_bound({wanted.size, wanted.norm});
    auto first = middle;
    for (std::size_t step = 0; step < kNearestTried && first != byNorm.begin(); ++step) {
        --first;
    }
    for (std::size_t step = 0; step < 2 * kNearestTried && first != byNorm.end(); ++step, ++first) {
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

std::string PairedSide::nameOf(Slot slot) const {
    const Outline::Node* producer = wiring.producerOf(slot);
    return namesOfValues.contains(slot) ? namesOfValues.at(slot) : producer != nullptr ? producer->layer : "";
}

std::vector<int> PairedSide::unpairedNodes() const {
    std::vector<int> unpaired;
    for (int place = 0; place < std::ssize(isNodePaired); ++place) {
        const Outline::Node& call = node(place);
        const OpKind kind = wiring.kindOf(place);
        if (isNodePaired[place] || call.outputs.empty() || !isFree(call.outputs.front()) ||
            kind == OpKind::Attention || (kind >= OpKind::Arithmetic && kind != OpKind::Other)) {
            continue;
        }
        const auto goesOnSpelling = [&](int user) {
            const Outline::Node& next = node(user);
            const OpKind nextKind = wiring.kindOf(user);
            const bool isFoldedIn = kind != OpKind::Activation && !next.outputs.empty() &&
                                    equalled.contains(next.outputs.front());
            const bool addsShortcut = next.inputs.size() > 1 && lowerCase(next.op).ends_with("add");
            return isFoldedIn || nextKind == OpKind::Attention ||
                   (!isWeighted(kind) && nextKind == OpKind::Arithmetic && !addsShortcut);
        };
        if (std::ranges::none_of(wiring.usersOf(call.outputs.front()), goesOnSpelling)) {
            unpaired.push_back(place);
        }
    }
    return unpaired;
}

} // namespace loupe
