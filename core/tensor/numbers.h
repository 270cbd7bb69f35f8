#pragma once

#include "core/tensor/dtype.h"

#include <cstddef>
#include <string>

namespace loupe {

/// A complex element is two numbers, real then imaginary. Any other is one.
int numbersPerElement(DType dtype);
/// Whether a float holds each of the type's values exactly.
bool fitsFloat(DType dtype);

/// Fills `out` with the numbers that `bytes` holds. A finite number stays finite.
void widen(DType dtype, const std::byte* bytes, std::span<float> out);
void widen(DType dtype, const std::byte* bytes, std::span<double> out);
/// Floats round as PyTorch rounds them; integers round towards zero and saturate.
void narrow(DType dtype, std::span<const double> numbers, std::byte* out);

/// One element, in the fewest digits that give it back exactly.
std::string formatElement(DType dtype, const std::byte* bytes);

} // namespace loupe
