#pragma once

#include "core/engine/architectures/vision/classifier.h"
#include "core/saliency/labels.h"
#include "core/saliency/recipe.h"

namespace loupe {

struct KeptWork;

/// A classifier with all that it takes to show it a picture and to name its answer.
struct SaliencyModel {
    Classifier classifier;
    Recipe recipe;
    Labels labels;
    std::vector<Assumption> assumptions;
    std::vector<std::string> warnings;
    std::vector<Path> files; ///< all that were read
    std::shared_ptr<KeptWork> kept;
};

SaliencyModel loadSaliencyModel(const Path& path, const ModelOptions& options, const Progress& progress = {});

/// Whether an assumption is about pictures, and so plays no part when the input is an array.
bool isAboutPictures(const Assumption& assumption);

} // namespace loupe
