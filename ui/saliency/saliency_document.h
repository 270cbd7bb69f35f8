#pragma once

#include "core/jobs/saliency/saliency_job.h"
#include "core/jobs/workspace/document.h"

namespace loupe {

struct SaliencyDocument {
    /// The models with their options, the pictures' sources and the style. Its method is the folder's.
    SaliencyRequest request;
    std::string picture; ///< the one on show, where there are several
    std::vector<SaliencyOptions> maps;
};

Document documentOf(const SaliencyDocument& open);
SaliencyDocument saliencyDocumentIn(Document document);

} // namespace loupe
