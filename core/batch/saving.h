#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/batch/batch.h"
#include "core/tensor/walk.h"

namespace loupe {

/// Some rows (or all, for none) in another layout, with no more padding than that needs.
std::vector<NamedTensor> rearranged(const Batch& batch, const Integers& rows, BatchForm form);

/// The same rows of another of the batch's sequences, as wide as they are and under their own names.
std::vector<NamedTensor> companionRows(const Batch& batch, const Integers& rows);

/// One dict of tensors, or a list of several, as .pt or .safetensors. It is written whole or not at all.
void saveBatches(const std::vector<std::vector<NamedTensor>>& batches, const Path& output,
                 const Progress& progress);

/// A line for each kept token.
std::string tokensAsCsv(const Batch& batch, const Integers& rows);

} // namespace loupe
