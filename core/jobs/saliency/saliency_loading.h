#pragma once

#include "core/jobs/saliency/saliency_job.h"

namespace loupe {

std::shared_ptr<const SaliencyModel> loadRequested(const SaliencyRequest& request, const Progress& progress);

/// The model with its guesses measured on this picture, and on the request's other pictures where their
/// folders name classes. It is loaded again if a guess is overruled.
std::shared_ptr<const SaliencyModel> withMeasuredGuesses(const std::shared_ptr<const SaliencyModel>& model,
                                                         const SaliencyRequest& request,
                                                         const Picture& picture, const Progress& progress);

/// The same model, or where it only numbers its classes, one that has the names of the request's folders.
std::shared_ptr<const SaliencyModel> withFolderNames(const std::shared_ptr<const SaliencyModel>& model,
                                                     const SaliencyRequest& request);

} // namespace loupe
