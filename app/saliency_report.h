#pragma once

#include "app/saliency_files.h"
#include "core/io/saliency_input.h"
#include "core/saliency/explain.h"

namespace loupe {

void reportExplanation(const SaliencyModel& model, const SaliencyFiles& files, const SaliencyInput& input,
                       const Explanation& explanation, bool asJson);

/// The closing lines of readable output: the model, and what was assumed about it.
void reportModel(const SaliencyModel& model, bool nothingWritten);

} // namespace loupe
