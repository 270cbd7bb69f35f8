#pragma once

#include "core/tensor/stored_tensor.h"

#include <optional>
#include <string>

namespace loupe {

/// All of a .npy file that comes before its row-major values.
std::string npyHeader(DType dtype, const Shape& shape);
std::string encodeNpy(const FloatArray& array);

/// Whether a file begins as npyHeader() would begin it. NumPy itself spells shapes otherwise.
bool isOwnNpy(std::string_view head);

} // namespace loupe
