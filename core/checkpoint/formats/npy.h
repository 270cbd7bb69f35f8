#pragma once

#include "core/tensor/stored_tensor.h"

#include <optional>
#include <string>

namespace loupe {

/// A NumPy array as a tensor, from a type such as "<f4". Nothing if it is not of a numeric type.
std::optional<StoredTensor> numpyTensor(std::string_view type, Shape shape, bool fortranOrder,
                                        ByteRange bytes);

/// All of a .npy file that comes before its row-major values.
std::string npyHeader(DType dtype, const Shape& shape);
std::string encodeNpy(const FloatArray& array);

} // namespace loupe
