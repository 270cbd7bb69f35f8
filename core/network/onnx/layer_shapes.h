#pragma once

#include "core/network/onnx/shape_call.h"

namespace loupe {

/// Of a convolution, a matrix product, attention or a recurrent layer, given its first output's shape. None
/// for other operators; kUnknownSize where a shape is missing.
std::optional<std::int64_t> onnxMacs(const ShapeCall& call, const KnownValue& output);

} // namespace loupe
