#pragma once

#include "core/engine/attribution/explain.h"
#include "core/saliency/faithfulness.h"

namespace loupe {

/// Tests the map that explain() gave for these options.
Faithfulness testFaithfulness(const VisionModel& model, const FloatArray& input,
                              const SaliencyOptions& options, const Explanation& explanation,
                              const Progress& progress = {});

} // namespace loupe
