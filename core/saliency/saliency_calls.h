#pragma once

#include "core/protocol/message.h"
#include "core/protocol/packed_outline.h"
#include "core/saliency/activations.h"
#include "core/saliency/faithfulness.h"
#include "core/saliency/fit/misfit_trial.h"
#include "core/saliency/model_facts.h"

namespace loupe {

// What the program asks the engine about a classifier.

inline constexpr EngineCall<ModelFacts, Path, ModelOptions> kLoadClassifier{"load-classifier"};
/// The last argument asks for partial maps.
inline constexpr EngineCall<Explanation, FloatArray, SaliencyOptions, bool> kExplain{"explain"};
inline constexpr EngineCall<std::vector<double>, FloatArray, std::vector<float>> kPredict{"predict"};
inline constexpr EngineCall<std::vector<float>, FloatArray> kEmbed{"embed"};
inline constexpr EngineCall<std::optional<double>, FloatArray, MisfitTrial> kMeasureMisfit{"measure-misfit"};
inline constexpr EngineCall<Faithfulness, FloatArray, SaliencyOptions, Explanation> kTestFaithfulness{
    "test-faithfulness"};
inline constexpr EngineCall<std::vector<Explanation>, std::vector<FloatArray>, SaliencyOptions> kExplainEach{
    "explain-each"};
inline constexpr EngineCall<MethodScores, FloatArray, SaliencyOptions, std::vector<std::string>>
    kScoreMethods{"score-methods"};
inline constexpr EngineCall<std::vector<double>, FloatArray, std::int64_t, std::vector<PixelRect>>
    kCoverPlaces{"cover-places"};
inline constexpr EngineCall<std::vector<ChannelMaxima>, std::vector<FloatArray>, std::string> kChannelMaxima{
    "channel-maxima"};
inline constexpr EngineCall<LayerSurvey, FloatArray> kSurveyLayers{"survey-layers"};
inline constexpr EngineCall<FloatArray, FloatArray, std::string> kFeatureMaps{"feature-maps"};

LOUPE_PACKED(Proposal, value, source, reason)
LOUPE_PACKED(ModelOptions, device, overrides, mayRunScript, likelyInput, module, python, mayRunPython,
             measured, expectedRuns)
LOUPE_PACKED(Assumption, name, value, source, reason, choices)
LOUPE_PACKED(UsualInput, resize, crop, interpolation, meanAndDeviation, reason)
LOUPE_PACKED(PixelSize, width, height)
LOUPE_PACKED(PixelRect, left, top, size)
LOUPE_PACKED(InputLayout, isChannelsLast, isBgr, axes, flatSize, takesPictures)
LOUPE_PACKED(ClassifierFacts, architecture, device, channels, outputs, parameters, forSmallPictures,
             fixedSize, usual, isScript, finalSquashing, task, detector, masksMayOverlap, hasLayerForCam,
             attendsOverGrid, hasPlainBlocks, layout, isFromKeras, hasBatchNorms, ownWhite, warnings)
LOUPE_PACKED(Recipe, resize, size, interpolation, crop, cropRoundsDown, mean, deviation, padding, layout)
LOUPE_PACKED(ModelFacts, classifier, layers, recipe, labels, assumptions, warnings, files, isCudaAvailable)

LOUPE_PACKED(SaliencyOptions, method, target, layer, region, box, like, predictions, precision, steps, window,
             stride, samples, noise, seed)
LOUPE_PACKED(Prediction, index, label, probability)
LOUPE_PACKED(Corners, left, top, right, bottom)
LOUPE_PACKED(Detection, prediction, anchor, box)
LOUPE_PACKED(Found, detections, box, segments, classOfPixel, background)
LOUPE_PACKED(MisfitTrial, mostNorms, activation, poolsSmallMaps)
LOUPE_PACKED(Heat, size, values, bottom, top, clipped)
LOUPE_PACKED(LayerOutput, name, shape)
LOUPE_PACKED(Completeness, sum, expected)
LOUPE_PACKED(Explanation, methodId, task, target, score, layer, logits, predictions, raw, heat, spatialLayers,
             found, completeness, warnings, seconds, share)

LOUPE_PACKED(ProbabilityCurve, byMap, atRandom)
LOUPE_PACKED(RandomisedStage, fromLayer, correlation, heat)
LOUPE_PACKED(RivalMap, methodId, deletion, earlyDeletion)
LOUPE_PACKED(Faithfulness, deletion, earlyDeletion, insertion, insertsIntoBlank, randomised, completeness,
             rivals, isMapBlank, task)
LOUPE_PACKED(MethodScore, methodId, deletion, insertion)
LOUPE_PACKED(MethodScores, methods, atRandom)
LOUPE_PACKED(ChannelMaxima, layer, grid, values, cells)
LOUPE_PACKED(Statistics, finiteCount, nanCount, infCount, zeroCount, sum, squaredDeviations, min, max, absMax,
             imaginarySum, firstNanAt, firstInfAt, minAt, maxAt)
LOUPE_PACKED(LayerStatistics, name, shape, statistics)
LOUPE_PACKED(LayerSurvey, layers, firstNonFinite, usualLayer)

} // namespace loupe
