#pragma once

#include "core/tensor/walk.h"
#include "tests/support/testing.h"

namespace loupe::test {

using Arrays = std::map<std::string, FloatArray>;

SharedTensor tensorOf(const FloatArray& array);
/// Normal values from a seed.
FloatArray noise(const Shape& shape, unsigned seed = 0);
/// A safetensors file of float32 tensors, laid out here so that readers are not tested against our writer.
Path writeArrays(const Scratch& scratch, const Path& name, const Arrays& arrays);

} // namespace loupe::test
