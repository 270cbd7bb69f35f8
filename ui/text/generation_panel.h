#pragma once

#include "ui/text/generation.h"

namespace loupe {

/// The models, their inputs and references, and how they search.
QWidget* makeGenerationPanel(Generation& generation);

} // namespace loupe
