#pragma once

#include "core/saliency/classifier_facts.h"

#include <QString>

class QWidget;

namespace loupe {

/// Asks which file, module and Python are to build the model for these weights, and whether to run them.
/// `earlier` fills the form. The result is `earlier` with the answers.
std::optional<ModelOptions> askForModule(QWidget* parent, const QString& weights, ModelOptions earlier);

/// The same for a model that timm or transformers builds from its config.
std::optional<ModelOptions> askForPython(QWidget* parent, ModelOptions earlier);

} // namespace loupe
