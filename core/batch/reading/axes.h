#pragma once

#include "core/base/assumptions.h"
#include "core/batch/batch.h"
#include "core/batch/layouts.h"
#include "core/batch/reading/roles.h"
#include "core/tensor/shape.h"

namespace loupe {

/// How the stored sequences are laid out.
struct Axes {
    enum Order { BatchFirst, TimeFirst, ChannelsBeforeTime };

    Order order = BatchFirst;
    std::int64_t rows = 1;
    std::int64_t steps = 0;
    std::int64_t channels = 0; ///< 0 for ids

    /// Values with one for each step, from a tensor that is stored [B, T] or [T, B].
    template <class Element>
    std::vector<Element> byRow(std::vector<Element> values, bool isTimeFirst) const {
        return isTimeFirst ? gathered(values, transposedPlaces(steps, rows)) : std::move(values);
    }
};

/// Reads the ids or features into the batch, row by row.
Axes readSequences(const Roles& roles, Assumptions& assumptions, Batch& batch);

/// Whether a tensor has a value for each step, and if so whether time comes first in it.
std::optional<bool> isTimeFirst(const Shape& shape, const Axes& axes);

/// Whether each line of a block is padded at one end only, and all at the same end.
bool isPaddedAlong(const std::vector<bool>& padding, std::int64_t lines, std::int64_t length, bool isAcross);

} // namespace loupe
