#pragma once

#include "core/network/op_kinds.h"

#include <optional>
#include <unordered_map>

namespace loupe {

/// A convolution, a linear layer or an embedding, with the bias and the batch norm that an export may fold
/// into it.
struct WeightedUnit {
    std::vector<int> nodes;
    Slot beforeNorm{};
    Slot end{};
    std::int64_t weightCount = 0; ///< of its kernel or matrix

    bool hasNorm() const { return beforeNorm != end; }
};

/// An outline's edges, to be followed both ways.
class Wiring {
public:
    explicit Wiring(const Outline& outline);

    const Outline& outline() const { return m_outline; }
    OpKind kindOf(int node) const { return m_kinds[node]; }
    /// Null for an input.
    const Outline::Node* producerOf(Slot slot) const;
    /// The value before any reshapes and casts.
    Slot sourceOf(Slot slot) const;
    /// The nodes that read a value, past any reshapes and casts.
    std::vector<int> usersOf(Slot slot) const;
    /// In their order.
    std::vector<WeightedUnit> units() const;

private:
    bool onlyRearranges(int node) const;
    const std::vector<int>& readersOf(Slot slot) const;
    /// The one node that reads the value, if it reads nothing else.
    std::optional<int> onlyReaderOf(Slot slot) const;

    const Outline& m_outline;
    std::vector<OpKind> m_kinds;
    std::unordered_map<Slot, int> m_producers;
    std::unordered_map<Slot, std::vector<int>> m_readers;
    std::unordered_map<Slot, Slot> m_sources;
};

} // namespace loupe
