#pragma once

#include "core/jobs/saliency/saliency_job.h"

namespace loupe {

/// Many pictures for one loaded model and one method.
struct PictureStream {
    std::size_t count = 0;
    /// It is called on another thread.
    std::function<SaliencyRequest(std::size_t place)> requestFor;
    /// For the work that begins with this picture.
    std::function<Progress(std::size_t place)> progressFor;
    /// In the pictures' order. One that could not be explained has a `failure`. A photo keeps only its size.
    std::function<void(std::size_t place, const SaliencyResult& result)> take;
};

/// Prepares for the first of the pictures that can be read, which measures the model's guesses for all.
SaliencyResult prepareForMany(SaliencyRequest request, const std::vector<std::string>& pictures,
                              const SaliencyResult& earlier, const Progress& progress);

/// As run() for each. While the model works on some pictures, the next are read and the last are written.
void explainInTurn(const SaliencyResult& loaded, const PictureStream& stream);

/// The error that is being handled, as one picture's. It is thrown on if no other picture would fare better.
Error failureOfPicture(const std::string& picture);

} // namespace loupe
