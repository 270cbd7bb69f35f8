#pragma once

#include "core/jobs/batch/batch_job.h"

namespace loupe {

/// Gives each of a checked batch's labels its loss under the job's model, as transformers' forward() would.
/// Throws if the batch is not for such a model.
void addLosses(const BatchResult& result, std::int64_t index, BatchCheck& check, const Progress& progress);

/// The loss, and the tokens that have most of it.
std::string describeLoss(const BatchCheck& check);

} // namespace loupe
