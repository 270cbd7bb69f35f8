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
    /// All the pictures that `images` is one of. Where their folders name classes, guesses are measured on
    /// them.
    std::shared_ptr<const std::vector<std::string>> allImages;
    std::string like; ///< the picture that an embedding is compared with
    std::string shard;
    bool stretch = false;
    SaliencyOptions options{.method = ""}; ///< without a method, the task's usual one
    std::vector<std::string> moreMethods;  ///< for a figure or a ranking
    std::string against;                   ///< a second model, which is loaded with the same options
    bool faithfulness = false;
    bool listsLayers = false;
    bool ranksMethods = false;
    bool summarises = false;
    std::optional<std::int64_t> channel;
    std::string figure;
    std::vector<std::string> reports;
    std::string output;
    std::string raw;
    OverlayStyle style;
};

/// Throws if one of the request's options would be dropped for another.
void refuseConflictingOptions(const SaliencyRequest& request);

extern const Subcommand<SaliencyRequest> kSaliency;

/// How a model is built from its weights and shown a picture. With `explains`, also how its outputs are read.
void bindBuildingOptions(ModelOptions& options, bool explains, OptionTable& table);

/// The picture that an embedding is compared with.
struct LikedPicture {
    Picture seen;
    std::vector<float> embedding;
};

struct SaliencyResult {
    SaliencyRequest request;
    std::shared_ptr<const SaliencyModel> model;
    std::shared_ptr<const SaliencyInput> input;
    /// Why there is no input, though the model has loaded.
    std::optional<Error> failure;
    std::shared_ptr<const LikedPicture> like;

    Explanation explanation;
    std::optional<Faithfulness> faithfulness;
    std::optional<LayerSurvey> layers; ///< in place of those two

    /// About the picture and its map. The model has its own.
    std::vector<std::string> warnings() const;
    /// With a method, and the embedding of the picture to compare with.
    SaliencyOptions completed(SaliencyOptions options) const;
    /// From the input's pixels to the picture's own. A box that reaches into a letterbox's margin is clipped.
    Corners boxInPhoto(const Corners& box) const;
    /// As --raw writes it: a map of the input has the layout of the model's input.
    FloatArray rawMapOf(const Explanation& map) const;
};

/// Loads the model, and meanwhile reads the image, if there is one. The first picture that a model is
/// shown measures its guesses.
SaliencyResult prepare(const SaliencyRequest& request, const SaliencyResult& earlier,
                       const Progress& progress);

/// The picture with its map, and the raw map, as far as the request names files for them.
void writeMaps(const SaliencyResult& result);

/// Prepares, explains, and writes the outputs.
SaliencyResult run(const SaliencyRequest& request, const SaliencyResult& earlier, const Progress& progress,
                   const std::function<void(Explanation)>& showPartial = {});

/// `warnings` come before the result's own.
JsonLine jsonOf(const SaliencyResult& result, std::optional<std::int64_t> trueClass,
                std::vector<std::string> warnings);

} // namespace loupe
