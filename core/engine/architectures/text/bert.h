#pragma once

#include "core/engine/architectures/text/model_folder.h"
#include "core/engine/graph/graph.h"

namespace loupe {

/// From "ids" and "ids_mask" to logits [batch, steps, tags].
Graph buildBertTagger(ModelFolder& model, std::int64_t tags);

} // namespace loupe
