#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/tensor/walk.h"

namespace loupe {

/// The tensors of one batch, not yet read.
struct SavedBatch {
    std::string name;
    Path file;
    std::vector<NamedTensor> fields;
    std::vector<std::string> warnings;
};

/// Each path is a batch, a list of them, or a folder of them. Samples are collated into one, as
/// default_collate does it.
std::vector<SavedBatch> openBatches(const std::vector<Path>& paths, const Progress& progress = {});

/// The samples in a file that lists them, whatever their lengths. Empty if it holds anything else.
std::vector<SavedBatch> openSamples(const Path& path, const Progress& progress);

/// Whether a file, or one of the first in a folder, holds a batch and not a model. It is quick, and never
/// throws.
bool looksLikeBatch(const Path& path);

} // namespace loupe
