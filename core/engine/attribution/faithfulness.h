#pragma once

#include "core/engine/attribution/explain.h"
#include "core/saliency/faithfulness.h"

namespace loupe {

/// Tests the map that explain() gave for these options.
Faithfulness testFaithfulness(const VisionModel& model, const FloatArray& input,
                              const SaliencyOptions& options, const Explanation& explanation,
                              const Progress& progress = {});

MethodScores scoreMethods(const VisionModel& model, const FloatArray& input, const SaliencyOptions& options,
                          const std::vector<std::string>& methods, const Progress& progress = {});

std::vector<double> coverPlaces(const VisionModel& model, const FloatArray& input, std::int64_t index,
                                const std::vector<PixelRect>& places, const Progress& progress = {});

} // namespace loupe
