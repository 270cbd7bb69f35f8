#pragma once

#include "core/tensor/value.h"

namespace loupe {

/// The tensor that one of PyTorch's constructors would make. Null for any other function.
Value* callTorch(std::string_view function, const Value& arguments, ValueArena& arena);

/// A DTensor's values on this rank, from the arguments of _rebuild_from_type. Null for any other subclass.
Value* localPartOfDTensor(const Value& arguments, ValueArena& arena);

/// A view of a storage, which is itself given as a flat tensor.
StoredTensor viewOfStorage(const StoredTensor& storage, std::int64_t offset, Shape shape, Shape strides);

} // namespace loupe
