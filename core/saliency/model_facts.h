#pragma once

#include "core/protocol/outline.h"
#include "core/saliency/classifier_facts.h"
#include "core/saliency/explanation.h"
#include "core/saliency/labels.h"
#include "core/saliency/recipe.h"

namespace loupe {

/// A classifier with all that it takes to show it a picture and to name its answer.
struct ModelFacts {
    ClassifierFacts classifier;
    std::vector<Layer> layers;
    Recipe recipe;
    Labels labels;
    std::vector<Assumption> assumptions;
    std::vector<std::string> warnings;
    std::vector<Path> files; ///< all that were read
    bool isCudaAvailable = false;
};

/// Throws what explaining would throw about the options, whatever the input.
void checkOptions(const ModelFacts& model, const SaliencyOptions& options);

/// A segmenter's class that stands for all that is of no other, or Found::kNoClass.
std::int64_t backgroundOf(const ModelFacts& model);

/// For an embedding that is to be explained without a second picture.
Error nothingToCompareWith();

/// The `most` likeliest, or of a regression the first.
std::vector<Prediction> likeliest(const ModelFacts& model, const std::vector<double>& probabilities,
                                  std::size_t most);

/// Whether an assumption is about pictures, and so plays no part when the input is an array.
bool isAboutPictures(const Assumption& assumption);

} // namespace loupe
