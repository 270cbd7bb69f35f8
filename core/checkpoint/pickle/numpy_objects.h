#pragma once

#include "core/checkpoint/formats/numpy_types.h"

namespace loupe {

NumpyType numpyTypeOf(const Value& dtype);

/// What one of NumPy's constructors would make. Null for any other function, and for arrays of objects.
Value* callNumpy(std::string_view function, const Value& arguments, ValueArena& arena);

/// A pickled array is made empty and then given its state. If these are such a pair, `object` becomes
/// what numpyArray() gives, or for an array of objects gets their list as its one child.
bool buildNumpyArray(Value& object, const Value& state, ValueArena& arena);

} // namespace loupe
