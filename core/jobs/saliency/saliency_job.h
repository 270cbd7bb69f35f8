#pragma once

#include "core/image/qt/overlay.h"
#include "core/jobs/json_lines.h"
#include "core/jobs/options.h"
#include "core/jobs/saliency/saliency_input.h"
#include "core/saliency/saliency_model.h"

namespace loupe {

struct SaliencyRequest {
    std::string model;
    ModelOptions modelOptions;
    /// prepare() and run() take one picture or array. A SaliencySeries takes folders and lists.
    std::vector<std::string> images;
    std::string shard;
    bool stretch = false;
    SaliencyOptions options;
    bool faithfulness = false;
    bool listsLayers = false;
    std::string output;
    std::string raw;
    OverlayStyle style;
};

extern const Subcommand<SaliencyRequest> kSaliency;

struct SaliencyResult {
    SaliencyRequest request;
    std::shared_ptr<const SaliencyModel> model;
    std::shared_ptr<const SaliencyInput> input;
    /// Why there is no input, though the model has loaded.
    std::optional<Error> failure;

    Explanation explanation;
    std::optional<Faithfulness> faithfulness;
    std::optional<LayerSurvey> layers; ///< in place of those two

    /// About the picture and its map. The model has its own.
    std::vector<std::string> warnings() const;
};

/// Loads the model, and meanwhile reads the image, if there is one.
SaliencyResult prepare(const SaliencyRequest& request, const SaliencyResult& earlier,
                       const Progress& progress);

/// Prepares, explains, and writes the outputs.
SaliencyResult run(const SaliencyRequest& request, const SaliencyResult& earlier, const Progress& progress,
                   const std::function<void(Explanation)>& showPartial = {});

/// `warnings` come before the result's own.
JsonLine jsonOf(const SaliencyResult& result, std::optional<std::int64_t> trueClass,
                std::vector<std::string> warnings);

} // namespace loupe
