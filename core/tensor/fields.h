#pragma once

#include "core/base/bytes.h"
#include "core/tensor/dtype.h"
#include "core/tensor/walk.h"

namespace loupe {

enum class Ragged { Unreadable, Flattened };
/// Follows the name of a flattened list, to name its lengths.
inline constexpr const char* kRaggedLengths = "/each_length";

/// The tensors of a small tree, in which lists of numbers count as tensors too, and a list of tensors of one
/// shape under a name as their stack. The parts of a PackedSequence get their names.
std::vector<NamedTensor> fieldsOf(const Value& root, Ragged ragged = Ragged::Unreadable);

/// The last part of a path, in lower case.
std::string leafName(std::string_view path);

/// Along a new first axis. They must agree in shape and type.
SharedTensor stacked(const std::vector<SharedTensor>& tensors);

} // namespace loupe
