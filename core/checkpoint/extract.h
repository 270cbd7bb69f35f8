#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/tensor/stored_tensor.h"

namespace loupe {

/// A type that NumPy lacks is widened to float32, or to complex64.
void writeNpy(const SharedTensor& tensor, const Path& output, const Progress& progress = {});

/// Exact values, without a header. The last axis runs across, unless it is the only one.
void writeValuesCsv(const SharedTensor& tensor, const Path& output, const Progress& progress = {});

} // namespace loupe
