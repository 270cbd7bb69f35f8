#pragma once

#include "core/saliency/classifier_facts.h"

#include <QString>

#include <memory>

namespace loupe {

/// The place in a model that the user has chosen on one page, for the others to follow.
struct Focus {
    QString model;
    std::string layer;
    std::string tensor;
    /// How the model was built and whether it was trusted, so that another page need not ask again.
    std::optional<ModelOptions> options;
    /// The tensors' names as the network uses them. Null if that is not known.
    std::shared_ptr<const std::vector<std::string>> tensorOrder;
    bool asksForCam = false;
};

} // namespace loupe
