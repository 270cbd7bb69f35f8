#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/checkpoint/roles.h"
#include "core/checkpoint/settings.h"
#include "core/tensor/distance.h"

#include <algorithm>

namespace loupe {

struct DiffOptions {
    double tolerance = 0; ///< on the largest absolute difference
};

/// What became of one tensor.
struct Change {
    /// In the order of their interest.
    enum class Kind { Changed, Mismatched, OnlyInA, OnlyInB, NotCompared, Same };

    Kind kind = Kind::Same;
    NamedTensor a; ///< its tensor is null for OnlyInB
    NamedTensor b;
    Distance distance;
    std::size_t place = 0; ///< in A's list; those that only B has follow
    TensorRole role = TensorRole::Weight;
    /// Of an embedding or head with more or fewer tokens, which is Mismatched: the rows that `distance` is
    /// of.
    std::int64_t sharedRows = 0;

    /// The two tensors as far as they can be compared.
    TensorPair pair() const;
    const std::string& name() const { return a.tensor ? a.name : b.name; }
};

struct Diff {
    /// Every tensor, by kind. Of the changed ones, new NaNs come first, then each role by relative L2.
    std::vector<Change> changes;
    std::vector<SettingChange> settings;
    std::optional<std::pair<std::string, std::string>>
        prefixes; ///< taken off A's and B's names to match them
    std::vector<std::string> warnings;

    std::int64_t count(Change::Kind kind) const { return std::ranges::count(changes, kind, &Change::kind); }
    /// Of the tensors' values. Types and settings may differ.
    bool isEqual() const { return count(Change::Kind::Same) == std::ssize(changes); }
};

/// Whether a tensor has a row for each token, by its name.
bool isOfTokens(const NamedTensor& named);

/// What the figures do not say, such as "only in B"; empty if there is nothing.
std::string remarkOn(const Change& change);
/// "3 changed, 1 only in B, 118 equal."
std::string summaryOf(const Diff& diff);

Diff diffCheckpoints(const Checkpoint& a, const Checkpoint& b, const DiffOptions& options,
                     const Progress& progress = {});

} // namespace loupe
