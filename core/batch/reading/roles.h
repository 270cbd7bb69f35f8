#pragma once

#include "core/base/assumptions.h"
#include "core/batch/reading/saved_batches.h"
#include "core/tensor/walk.h"

namespace loupe {

/// Which tensor is what. Each points into the saved batch, or is null.
struct Roles {
    const NamedTensor* sequences = nullptr;
    const NamedTensor* mask = nullptr;
    const NamedTensor* squares = nullptr;
    const NamedTensor* labels = nullptr;
    const NamedTensor* lossMask = nullptr;
    const NamedTensor* positions = nullptr;
    const NamedTensor* lengths = nullptr;
    const NamedTensor* offsets = nullptr;
    const NamedTensor* decoderIds = nullptr;
    const NamedTensor* batchSizes = nullptr;
    const NamedTensor* sortedIndices = nullptr;
};

Roles assignRoles(const SavedBatch& saved, Assumptions& assumptions, std::vector<std::string>& warnings);

/// Without its axes of size 1.
Shape squeezed(Shape shape);
Error misshapen(const NamedTensor& field, const std::string& expected, const Roles& roles);

} // namespace loupe
