#pragma once

#include "core/base/progress.h"
#include "core/saliency/activations.h"
#include "core/saliency/faithfulness.h"
#include "core/saliency/fit/fit.h"
#include "core/saliency/fit/misfit_trial.h"
#include "core/saliency/model_facts.h"

#include <memory>

namespace loupe {

class EngineModel;

/// A classifier that is loaded in the engine. Threads may share it.
struct SaliencyModel : ModelFacts {
    std::shared_ptr<const EngineModel> loaded;
    std::optional<Fit> fit; ///< once its guesses have been measured on a picture
    Overrides overruled;    ///< what that put in the place of guesses
    Labels numberedLabels;  ///< those that the engine knows, where folders have named the classes since

    const Labels& ownLabels() const { return numberedLabels.empty() ? labels : numberedLabels; }
};

SaliencyModel loadSaliencyModel(const Path& path, const ModelOptions& options, const Progress& progress = {});

/// What in this input made the model give the target its score. A slow method passes its map so far to
/// `showPartial` a few times a second.
Explanation explain(const SaliencyModel& model, const FloatArray& input, const SaliencyOptions& options,
                    const Progress& progress = {}, const std::function<void(Explanation)>& showPartial = {});

/// Each class's probability: of a detector that of its likeliest box, and of a segmenter its share of the
/// pixels. Of a regression the values, and of an embedding its cosine with `like`.
std::vector<double> predict(const SaliencyModel& model, const FloatArray& input,
                            const Progress& progress = {}, const std::vector<float>& like = {});

/// The output of a model whose task is Embedding.
std::vector<float> embed(const SaliencyModel& model, const FloatArray& input, const Progress& progress = {});

/// How far what reaches the batch norms is from their stored statistics: the mean over the norms of the
/// median over their channels of the KL divergence. None if no norm sees enough of this input.
std::optional<double> misfitOf(const SaliencyModel& model, const FloatArray& input, const MisfitTrial& trial,
                               const Progress& progress = {});

/// Tests the map that explain() gave for these options.
Faithfulness testFaithfulness(const SaliencyModel& model, const FloatArray& input,
                              const SaliencyOptions& options, const Explanation& explanation,
                              const Progress& progress = {});

/// Whether explainEach() serves: the method maps a layer in one pass, and the model gives one row of scores.
bool explainsInBatches(const SaliencyModel& model, const SaliencyOptions& options);
/// As explain() for each input, but in batches on the tuned graph, and without the list of layers.
std::vector<Explanation> explainEach(const SaliencyModel& model, const std::vector<FloatArray>& inputs,
                                     const SaliencyOptions& options, const Progress& progress = {});

/// Deletion and insertion by each method's map, for one target. A method that would lose a box is left out.
MethodScores scoreMethods(const SaliencyModel& model, const FloatArray& input, const SaliencyOptions& options,
                          const std::vector<std::string>& methods, const Progress& progress = {});

/// A class's probability with each place in turn set to the mean colour.
std::vector<double> coverPlaces(const SaliencyModel& model, const FloatArray& input, std::int64_t index,
                                const std::vector<PixelRect>& places, const Progress& progress = {});

/// Without a layer's name, of a CAM's default.
std::vector<ChannelMaxima> channelMaxima(const SaliencyModel& model, const std::vector<FloatArray>& inputs,
                                         const std::string& layer, const Progress& progress = {});

LayerSurvey surveyLayers(const SaliencyModel& model, const FloatArray& input, const Progress& progress = {});

/// [K, h, w]. An output without rows and columns is one map.
FloatArray featureMaps(const SaliencyModel& model, const FloatArray& input, const std::string& layer,
                       const Progress& progress = {});

} // namespace loupe
