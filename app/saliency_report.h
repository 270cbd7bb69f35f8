#pragma once

#include "app/saliency_files.h"
#include "core/jobs/saliency/saliency_input.h"
#include "core/saliency/saliency_model.h"

namespace loupe {

struct ImageResult {
    SaliencyFiles files;
    std::optional<std::int64_t> trueClass; ///< by its folder
    SaliencyInput input;
    Explanation explanation;
    std::optional<Faithfulness> faithfulness;
};

void reportExplanation(const SaliencyModel& model, const ImageResult& result, bool asJson);
void reportLayers(const Path& image, const LayerSurvey& survey, bool asJson);
void reportModel(const SaliencyModel& model, bool nothingWritten);

} // namespace loupe
