#pragma once

#include "core/tensor/shape.h"

#include <optional>

namespace loupe {

/// The length of a sequence that nothing states.
inline constexpr std::int64_t kExampleTokens = 16;

struct ExampleInput {
    std::string name;
    Shape shape;
    std::size_t place = 0; ///< among the model's inputs, so that no two get the same
    /// For whole numbers: the rows of the table that they look up.
    std::optional<std::int64_t> idCount;
};

/// What an input is given when the user gives none: a mask that hides nothing, ids from all over their table,
/// and otherwise noise. Two models get the same for inputs of one kind, place and shape.
FloatArray madeUp(const ExampleInput& wanted);

} // namespace loupe
