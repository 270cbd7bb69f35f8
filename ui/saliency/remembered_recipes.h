#pragma once

#include "ui/saliency/saliency_session.h"

#include <QVariantList>

namespace loupe {

// What the user has set for a model is kept in the settings, for every checkpoint of its run.

void rememberRecipe(const ChosenModel& model);
/// The overrides, and the module and the Python that built it. Those two must be agreed to again.
ModelOptions recalledRecipe(const QString& source);

} // namespace loupe
