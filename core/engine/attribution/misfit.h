#pragma once

#include "core/engine/attribution/vision_model.h"
#include "core/saliency/fit/misfit_trial.h"

namespace loupe {

bool hasBatchNorms(const Graph& graph);

/// See misfitOf().
std::optional<double> measureMisfit(const VisionModel& model, const FloatArray& input,
                                    const MisfitTrial& trial, const Progress& progress);

} // namespace loupe
