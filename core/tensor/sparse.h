#pragma once

#include "core/tensor/stored_tensor.h"

namespace loupe {

/// Throws unless the shapes of a sparse tensor's parts fit each other. Its indices are checked when read.
void validateSparse(const StoredTensor& tensor);

void readSparseBox(const StoredTensor& tensor, const Box& box, std::byte* out);

/// The elements that it stores, as a flat tensor, with those at one position added up.
StoredTensor storedElementsOf(const StoredTensor& tensor);

} // namespace loupe
