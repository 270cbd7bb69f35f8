#pragma once

#include "core/tensor/shape.h"

namespace loupe {

/// The length of a sequence that nothing states.
inline constexpr std::int64_t kExampleTokens = 16;

/// What an input is given when the user gives none: ones for a mask, small ids for tokens, and otherwise
/// noise. Two models get the same for inputs of one kind and shape.
FloatArray exampleInput(const std::string& name, const Shape& shape, bool isInteger);

} // namespace loupe
