#pragma once

#include "core/engine/attribution/vision_model.h"
#include "core/saliency/explanation.h"

namespace loupe {

// The engine's side of the calls in core/saliency/saliency_model.h.

Explanation explain(const VisionModel& model, const FloatArray& input, const SaliencyOptions& options,
                    const Progress& progress = {}, const std::function<void(Explanation)>& showPartial = {});
std::vector<Explanation> explainEach(const VisionModel& model, const std::vector<FloatArray>& inputs,
                                     const SaliencyOptions& options, const Progress& progress = {});

std::vector<double> predict(const VisionModel& model, const FloatArray& input, const Progress& progress = {},
                            const std::vector<float>& like = {});
std::vector<float> embed(const VisionModel& model, const FloatArray& input, const Progress& progress = {});

} // namespace loupe
