#pragma once

#include "core/engine/attribution/runner.h"

#include <span>

namespace loupe {

/// The inputs from the first on that can run together through a variant with a tap, as one tensor. The runner
/// is the first's.
at::Tensor batchFrom(std::span<const FloatArray> inputs, const Runner& runner, const Variant& variant);

} // namespace loupe
