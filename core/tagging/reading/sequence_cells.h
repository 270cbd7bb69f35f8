#pragma once

#include "core/base/assumptions.h"
#include "core/batch/batch.h"
#include "core/tensor/walk.h"

namespace loupe {

/// Which steps of a padded or flat tensor make up each sequence.
struct SequenceCells {
    Integers cells; ///< places among the tensor's steps, sequence by sequence
    Integers starts{0};
    std::int64_t storedSteps = 0;
};

/// `steps` is the tensor's shape without an axis of tags: [B, T], [T, B] or [N].
SequenceCells findSequenceCells(const std::vector<NamedTensor>& fields, const NamedTensor& tensor,
                                const Shape& steps, Assumptions& assumptions,
                                std::vector<std::string>& warnings);

/// Only the steps for which `keeps(sequence's first, index, sequence's end)` holds. Throws if that empties a
/// sequence.
SequenceCells
filtered(const SequenceCells& all,
         const std::function<bool(std::int64_t first, std::int64_t index, std::int64_t end)>& keeps);

} // namespace loupe
