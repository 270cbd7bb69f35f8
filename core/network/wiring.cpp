#include "core/network/wiring.h"

#include "core/base/text.h"

#include <algorithm>

namespace loupe {

Wiring::Wiring(const Outline& outline) : m_outline(outline) {
    for (int place = 0; place < std::ssize(outline.nodes); ++place) {
        const Outline::Node& node = outline.nodes[place];
        m_kinds.push_back(loupe::kindOf(outline, node));
        for (const Slot input : node.inputs) {
            m_readers[input].push_back(place);
        }
        for (const Slot output : node.outputs) {
            m_producers[output] = place;
        }
        if (onlyRearranges(place)) {
            m_sources[node.outputs.front()] = sourceOf(node.inputs.front());
        }
    }
}

bool Wiring::onlyRearranges(int node) const {
    const Outline::Node& call = m_outline.nodes[node];
    return m_kinds[node] == OpKind::Rearrangement && call.inputs.size() == 1 && call.outputs.size() == 1;
}

const Outline::Node* Wiring::producerOf(Slot slot) const {
    const auto found = m_producers.find(slot);
    return found == m_producers.end() ? nullptr : &m_outline.nodes[found->second];
}

const std::vector<int>& Wiring::readersOf(Slot slot) const {
    static const std::vector<int> kNone;
    const auto found = m_readers.find(slot);
    return found == m_readers.end() ? kNone : found->second;
}

Slot Wiring::sourceOf(Slot slot) const {
    const auto found = m_sources.find(slot);
    return found == m_sources.end() ? slot : found->second;
}

std::vector<int> Wiring::usersOf(Slot slot) const {
    std::vector<int> users;
    for (std::vector<Slot> waiting{slot}; !waiting.empty();) {
        const Slot value = waiting.back();
        waiting.pop_back();
        for (const int reader : readersOf(value)) {
            if (onlyRearranges(reader)) {
                waiting.push_back(m_outline.nodes[reader].outputs.front());
            } else {
                users.push_back(reader);
            }
        }
    }
    return users;
}

std::optional<int> Wiring::onlyReaderOf(Slot slot) const {
    const std::vector<int>& readers = readersOf(slot);
    const bool isAlone = readers.size() == 1 && m_outline.nodes[readers.front()].inputs.size() == 1 &&
                         !m_outline.nodes[readers.front()].outputs.empty();
    return isAlone ? std::optional(readers.front()) : std::nullopt;
}

std::vector<WeightedUnit> Wiring::units() const {
    std::vector<WeightedUnit> units;
    for (int place = 0; place < std::ssize(m_outline.nodes); ++place) {
        const Outline::Node& node = m_outline.nodes[place];
        if (!isWeighted(m_kinds[place]) || node.outputs.empty() || node.inputs.empty()) {
            continue;
        }
        WeightedUnit& unit = units.emplace_back(WeightedUnit{{place}, node.outputs.front()});
        for (const int weight : node.weights) {
            unit.weightCount = std::max(unit.weightCount, elementCount(m_outline.weights[weight].shape));
        }
        const std::optional<int> bias =
            node.weights.size() < 2 ? onlyReaderOf(unit.beforeNorm) : std::nullopt;
        const auto isVector = [&](int weight) {
            const Shape& shape = m_outline.weights[weight].shape;
            return !shape.empty() && elementCount(shape) == std::ranges::max(shape);
        };
        if (bias && lowerCase(m_outline.nodes[*bias].op).ends_with("add") &&
            std::ranges::any_of(m_outline.nodes[*bias].weights, isVector)) {
            unit.nodes.push_back(*bias);
            unit.beforeNorm = m_outline.nodes[*bias].outputs.front();
        }
        unit.end = unit.beforeNorm;
        if (const std::optional<int> norm = onlyReaderOf(unit.end);
            norm && isBatchNorm(m_outline.nodes[*norm])) {
            unit.nodes.push_back(*norm);
            unit.end = m_outline.nodes[*norm].outputs.front();
        }
    }
    return units;
}

} // namespace loupe
