#pragma once

#include "core/engine/architectures/vision/classifier.h"
#include "core/saliency/model_facts.h"

namespace loupe {

struct KeptWork;

/// What the engine holds for a SaliencyModel.
struct VisionModel {
    Classifier classifier;
    ModelFacts facts;
    std::shared_ptr<KeptWork> kept;
};

VisionModel loadVisionModel(const Path& path, const ModelOptions& options, const Progress& progress = {});

} // namespace loupe
