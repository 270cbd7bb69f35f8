#pragma once

#include "core/protocol/outline.h"

#include <functional>
#include <optional>

namespace loupe {

/// A value differs if it is further from its partner than this share of its norm.
inline constexpr double kDifferenceThatCounts = 1e-3;

/// NaN does too.
inline bool isDifferent(double difference) {
    return !(difference <= kDifferenceThatCounts);
}

/// What two models computed from one input.
struct TwoRuns {
    struct Value {
        std::int64_t size = 0;
        double norm = 0;
    };

    std::map<Slot, Value> a; ///< floats only
    std::map<Slot, Value> b;
    /// ‖B − A‖ / ‖A‖. Infinite for values of different sizes.
    std::function<double(Slot inA, Slot inB)> difference;
};

struct ValuePair {
    Slot a{};
    Slot b{};
    double difference = 0;
};

struct NamedPair {
    std::string name;
    std::string otherName;
    ValuePair values;
};

/// Which of two models' values stand for each other.
struct Pairing {
    std::vector<ValuePair> values; ///< by A's slots
    std::vector<NamedPair> layers; ///< in the order that A's finish
    std::vector<NamedPair> outputs;
    /// Nodes with no counterpart. A norm that the other model has folded away has one.
    std::vector<int> onlyInA;
    std::vector<int> onlyInB;

    /// Null if the value has no partner.
    const ValuePair* find(Slot inA) const;
    /// Null if no layer differs.
    const NamedPair* firstDifference() const;
};

/// Equal values pair first, whatever they are called. Past a difference none are equal, so the rest pair by
/// their weights, their inputs and their names.
Pairing pairValues(const Outline& a, const Outline& b, const TwoRuns& runs);

} // namespace loupe
