#pragma once

#include "core/base/assumptions.h"
#include "core/base/ledger.h"
#include "core/batch/reading/strands.h"
#include "core/tensor/walk.h"

namespace loupe {

/// Which tensor is what. Each points into the saved batch, or is null.
struct Roles {
    const NamedTensor* sequences = nullptr;
    const NamedTensor* mask = nullptr;
    const NamedTensor* squares = nullptr;
    const NamedTensor* labels = nullptr;
    std::vector<const NamedTensor*> lossMasks;
    const NamedTensor* positions = nullptr;
    const NamedTensor* lengths = nullptr;
    const NamedTensor* offsets = nullptr;

    const NamedTensor* batchSizes = nullptr;
    const NamedTensor* sortedIndices = nullptr;
};

/// The tensor that is read first, and that the options are about.
const NamedTensor& firstSequences(const std::vector<NamedTensor>& fields, Assumptions& assumptions);

/// Guesses come from the strand, and the user may choose any of the fields. Each that gets a role is struck
/// off the ledger.
Roles assignRoles(const std::vector<NamedTensor>& fields, const Strand& strand, Assumptions& assumptions,
                  Ledger& ledger);

/// Without its axes of size 1.
Shape squeezed(Shape shape);
Error misshapen(const NamedTensor& field, const std::string& expected, const Roles& roles);

} // namespace loupe
