#pragma once

#include "core/engine/attribution/vision_model.h"
#include "core/engine/graph/tensors.h"
#include "core/saliency/activations.h"

namespace loupe {

LayerSurvey surveyLayers(const VisionModel& model, const FloatArray& input, const Progress& progress = {});

/// [K, h, w]. An output without rows and columns is one map.
FloatArray featureMaps(const VisionModel& model, const FloatArray& input, const std::string& layer,
                       const Progress& progress = {});

std::vector<ChannelMaxima> channelMaxima(const VisionModel& model, const std::vector<FloatArray>& inputs,
                                         const std::string& layer, const Progress& progress = {});

} // namespace loupe
