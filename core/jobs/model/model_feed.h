#pragma once

#include "core/jobs/model/model_job.h"

namespace loupe {

/// The request's input for the result's models, which must be runnable. Without one, it is made up. A picture
/// measures a model's guesses, so the models may change.
ModelFeed feedFor(ModelResult& result, const Progress& progress);

} // namespace loupe
