#include "core/jobs/model/model_job.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/checkpoint/diff.h"
#include "core/checkpoint/survey.h"
#include "core/jobs/model/model_feed.h"
#include "core/jobs/model/model_figure.h"
#include "core/jobs/saliency/saliency_input.h"
#include "core/network/weights_outline.h"
#include "core/protocol/engine_model.h"
#include "core/saliency/families.h"

namespace loupe {
namespace {

bool opensTheSame(const ModelRequest& a, const ModelRequest& b) {
    return a.model == b.model && a.against == b.against && a.modelOptions == b.modelOptions &&
           a.inputShape == b.inputShape;
}

/// An export needs neither the user's module nor the assumptions that build the weights beside it.
ModelOptions optionsFor(const OpenedModel& model, const OpenedModel* second, bool isFirst,
                        ModelOptions options) {
    if (second != nullptr && describesItsLayers(*model.checkpoint) &&
        !(isFirst && describesItsLayers(*second->checkpoint))) {
        options.module.clear();
        options.overrides.clear();
    }
    return options;
}

InputGiven inputGivenBy(const ModelRequest& request) {
    if (request.input.empty() || !looksLikeArray(request.input)) {
        return {request.inputShape, !request.input.empty()};
    }
    Shape shape =
        blaming(request.input, [&] { return openCheckpoint(request.input).tensors.at(0).tensor->shape; });
    const bool isPicture =
        shape.size() == 3 && std::min(shape.front(), shape.back()) <= 4; // without the batch's axis
    return {isPicture ? Shape() : shape};
}

void openModels(ModelResult& result, const Progress& progress) {
    const ModelRequest& request = result.request;
    const InputGiven given = inputGivenBy(request);
    const OpenedModel first = listModel(request.model, progress);
    const std::optional<OpenedModel> second =
        request.against.empty() ? std::nullopt : std::optional(listModel(request.against, progress));
    result.model = std::make_shared<const OpenedModel>(withGraph(
        first, optionsFor(first, second ? &*second : nullptr, true, request.modelOptions), given, progress));
    if (second) {
        result.other = std::make_shared<const OpenedModel>(
            withGraph(*second, optionsFor(*second, &first, false, request.modelOptions), given, progress));
    }
}

void refuseOtherThanOnePicture(const ModelResult& result) {
    const Shape& shape = result.request.inputShape;
    if (!result.model->vision || result.model->onnx || shape.empty()) {
        return;
    }
    const ClassifierFacts& facts = result.model->vision->classifier;
    const Shape picture = facts.layout.pictureOf(shape, facts.channels);
    const bool fits = !picture.empty() && facts.layout.shapeOf(picture) == shape;
    if (!fits || (!facts.fixedSize.empty() && shape != result.model->usualInput())) {
        throw Error(fmt::format("the model takes {}, and not {}",
                                facts.fixedSize.empty() ? facts.layout.describe(facts.channels)
                                                        : formatShape(result.model->usualInput()),
                                formatShape(shape)),
                    "Give such a shape, or leave it out.", "--input-shape");
    }
}

bool needsValues(const ModelResult& result) {
    const Tint tint = result.tint();
    const bool checksValues = result.request.check && !result.other;
    return checksValues || !result.request.input.empty() ||
           (tint >= Tint::Activations && tint <= Tint::DeadUnits);
}

void prepareToRun(ModelResult& result, const Progress& progress) {
    const InputGiven given = inputGivenBy(result.request);
    const auto engine = result.model->engine;
    if (result.network->hasGraph() && result.network->outline.inputs.empty()) {
        throw Error("the model takes no input, so there is nothing to run it on", "Open it without one.",
                    result.model->path);
    }
    for (std::shared_ptr<const OpenedModel>* model : {&result.model, &result.other}) {
        if (*model && !(*model)->canRun(given)) {
            *model = std::make_shared<const OpenedModel>(madeRunnable(**model, given, progress));
        }
    }
    if (result.other && ((result.model->vision && result.other->isText()) ||
                         (result.model->isText() && result.other->vision))) {
        throw Error("one of the models takes pictures and the other tokens, so no input suits both",
                    "Compare a model with its own export, or with another of its checkpoints.",
                    result.other->path);
    }
    const auto feed = std::make_shared<const ModelFeed>(feedFor(result, progress));
    const Outline& outline = result.network->outline;
    const Shape* drawnAt = outline.shapeOf(outline.inputs.front().slot);
    if ((engine && engine != result.model->engine) || drawnAt == nullptr ||
        *drawnAt != feed->forModel.shape) {
        result.network =
            std::make_shared<const Network>(networkOf(*result.model, feed->forModel.shape, progress));
        result.evidence = {};
    }
    if (result.other) {
        result.otherNetwork =
            std::make_shared<const Network>(networkOf(*result.other, feed->forOther.shape, progress));
    }
    result.feed = feed;
}

void runModels(ModelResult& result, const Progress& progress) {
    if (!result.feed) {
        prepareToRun(result, progress);
    }
    const EngineModel& engine = *result.model->engine;
    const Outline& outline = result.network->outline;
    if (needsValues(result) && !result.evidence.values) {
        result.evidence.values = std::make_shared<const ValueSurvey>(blaming(result.model->path, [&] {
            return engine.call(kSurveyValues, progress, outline, result.feed->forModel);
        }));
    }
    if (result.other && !result.evidence.pairing) {
        result.evidence.pairing = std::make_shared<const Pairing>(blaming(result.other->path, [&] {
            return engine.call(kPairValues, progress, outline, result.feed->forModel,
                               result.other->engine->numberInEngine(progress), result.otherNetwork->outline,
                               result.feed->forOther);
        }));
    }
}

/// The checkpoint with only the tensors that the network has, and for each weight its place there or -1.
std::pair<Checkpoint, std::vector<int>> weightsOf(const ModelResult& result) {
    Checkpoint used = *result.model->checkpoint;
    std::vector<int> places = tensorsOfWeights(result.network->outline, used);
    const std::vector<NamedTensor> all = std::exchange(used.tensors, {});
    for (int& place : places) {
        if (place >= 0) {
            used.tensors.push_back(all[std::exchange(place, static_cast<int>(used.tensors.size()))]);
        }
    }
    return {std::move(used), std::move(places)};
}

std::vector<WeightSurvey> surveyWeights(const ModelResult& result, const Progress& progress) {
    const auto [checkpoint, places] = weightsOf(result);
    const std::vector<TensorSurvey> surveys = surveyCheckpoint(checkpoint, /*check=*/true, progress);
    std::vector<WeightSurvey> weights;
    for (const int place : places) {
        weights.push_back(place < 0 ? WeightSurvey()
                                    : WeightSurvey{surveys[place].statistics, surveys[place].findings});
    }
    return weights;
}

std::vector<std::optional<Distance>> changesOfWeights(const ModelResult& result, const Progress& progress) {
    const Checkpoint& checkpoint = *result.model->checkpoint;
    std::map<std::size_t, Distance> distances;
    for (const Change& change :
         diffCheckpoints(checkpoint, *result.other->checkpoint, {}, progress).changes) {
        if (change.kind == Change::Kind::Changed || change.kind == Change::Kind::Same) {
            distances[change.place] = change.distance;
        }
    }
    std::vector<std::optional<Distance>> changes;
    for (const int place : tensorsOfWeights(result.network->outline, checkpoint)) {
        changes.push_back(distances.contains(place) ? std::optional(distances.at(place)) : std::nullopt);
    }
    return changes;
}

void readWeights(ModelResult& result, const Progress& progress) {
    const Tint tint = result.tint();
    const bool mayExplainNan = result.evidence.values && result.evidence.values->firstNonFinite;
    if ((tint == Tint::WeightScale || tint == Tint::Findings || mayExplainNan) && !result.evidence.weights) {
        result.evidence.weights =
            std::make_shared<const std::vector<WeightSurvey>>(surveyWeights(result, progress));
    }
    if (tint == Tint::WeightChange && result.other && !result.evidence.changes) {
        result.evidence.changes =
            std::make_shared<const std::vector<std::optional<Distance>>>(changesOfWeights(result, progress));
    }
}

/// Empty for the model's usual one.
Shape firstShapeFor(const ModelResult& result) {
    const OpenedModel& model = *result.model;
    const bool statesNone = model.engine && !model.onnx && model.usualInput().empty();
    return statesNone ? inputGivenBy(result.request).shape : result.request.inputShape;
}

ModelResult structureFor(const ModelRequest& request, const ModelResult& earlier, const Progress& progress) {
    const bool isOpen = earlier.model && opensTheSame(request, earlier.request);
    ModelResult result{request};
    if (isOpen && request.input == earlier.request.input) {
        result = earlier;
        result.request = request;
        result.failure.reset();
        return result;
    }
    if (isOpen) {
        result.model = earlier.model;
        result.other = earlier.other;
    } else {
        openModels(result, progress);
    }
    refuseOtherThanOnePicture(result);
    if (isOpen && !request.input.empty()) {
        result.network = earlier.network; // until the new input's shape is known
        result.evidence = {earlier.evidence.weights, earlier.evidence.changes};
    } else {
        result.network =
            std::make_shared<const Network>(networkOf(*result.model, firstShapeFor(result), progress));
    }
    return result;
}

/// Weights alone are a result, unless the user has said how to build or feed them.
void refuseMissingGraph(const ModelResult& result) {
    const ModelRequest& request = result.request;
    const ModelOptions& options = request.modelOptions;
    if (result.model->whyNoGraph && (!options.module.empty() || !options.python.empty() ||
                                     !options.overrides.empty() || !request.inputShape.empty())) {
        throw Error(*result.model->whyNoGraph);
    }
    if (!result.model->engine && !options.overrides.empty() && !result.other) {
        throw Error("nothing is assumed of an ONNX file until it is given a picture",
                    "Give one, or set the size of its input with --input-shape.", result.model->path);
    }
    if (!result.other && (request.tint == Tint::WeightChange || request.tint == Tint::Difference)) {
        throw Error("this colouring compares two models", "Name the second with --against.", "--colour");
    }
}

} // namespace

ModelResult run(const ModelRequest& request, const ModelResult& earlier, const Progress& progress,
                const std::function<void(ModelResult)>& showPartial) {
    ModelResult result = structureFor(request, earlier, progress);
    if (showPartial && result.network != earlier.network) {
        showPartial(result);
    }
    const auto attempt = [&](void (*stage)(ModelResult&, const Progress&)) {
        try {
            stage(result, progress);
        } catch (const Error& error) {
            result.failure = result.failure.value_or(error);
        }
    };
    if (needsValues(result) || result.other) {
        attempt(runModels);
    }
    attempt(readWeights);
    attempt([](ModelResult& done, const Progress&) { refuseMissingGraph(done); });
    if (!request.output.empty() && !result.failure) {
        refuseToOverwrite(result.files(), {request.output});
        writeFigure(sceneOf(result, foldingFor(result)), request.output);
    }
    return result;
}

FloatArray valueIn(const ModelResult& result, Slot slot, bool wantsGradient, const Progress& progress) {
    const std::map<Slot, std::string>& names = result.network->outline.valueNames;
    return result.model->engine->call(kValueAt, progress, result.feed->forModel, slot,
                                      names.empty() ? "" : names.at(slot), wantsGradient);
}

} // namespace loupe
