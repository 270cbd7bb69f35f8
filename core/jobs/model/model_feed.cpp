#include "core/jobs/model/model_feed.h"

#include "core/checkpoint/model_type.h"
#include "core/hub/hub.h"
#include "core/jobs/identify.h"
#include "core/jobs/saliency/saliency_job.h"
#include "core/network/example_inputs.h"
#include "core/saliency/families.h"
#include "core/tensor/in_memory.h"
#include "core/tokenizer/tokenizer.h"

namespace loupe {
namespace {

using SharedModel = std::shared_ptr<const OpenedModel>;

Shape inputShapeOf(const Network& network) {
    const Outline& outline = network.outline;
    const Shape* shape = outline.inputs.empty() ? nullptr : outline.shapeOf(outline.inputs.front().slot);
    return shape == nullptr ? Shape() : *shape;
}

/// Empty if both take any.
Shape fixedSizeOf(const ModelResult& result) {
    for (const SharedModel& model : {result.model, result.other}) {
        if (model && model->vision && !model->vision->classifier.fixedSize.empty()) {
            return model->vision->classifier.fixedSize;
        }
    }
    return {};
}

ModelFeed feedOfPixels(const FloatArray& pixels, const ModelResult& result) {
    return {result.model->layout().toOwn(pixels),
            result.other ? result.other->layout().toOwn(pixels) : FloatArray()};
}

/// The one whose preprocessing is used: weights have a config beside them more often than an export.
SharedModel& leadOf(ModelResult& result) {
    const auto isPlainWeights = [](const SharedModel& model) {
        return model && model->vision && !describesItsLayers(*model->checkpoint);
    };
    const bool otherLeads =
        result.other && result.other->vision &&
        (!result.model->vision || (isPlainWeights(result.other) && !isPlainWeights(result.model)));
    return otherLeads ? result.other : result.model;
}

void adopt(SharedModel& model, std::shared_ptr<const SaliencyModel> vision) {
    if (vision != model->vision) {
        auto changed = std::make_shared<OpenedModel>(*model);
        changed->engine = vision->loaded;
        changed->vision = std::move(vision);
        model = changed;
    }
}

/// Two sets of weights must be built on the same guesses.
void shareMeasuredGuesses(const OpenedModel& lead, SharedModel& second, const Progress& progress) {
    if (!second || !second->vision || describesItsLayers(*second->checkpoint) ||
        lead.vision->overruled.empty()) {
        return;
    }
    ModelOptions options = second->options;
    for (const auto& [name, value] : lead.vision->overruled) {
        options.measured[name] = {value, Source::Measured, "as for the other model"};
    }
    adopt(second, std::make_shared<const SaliencyModel>(loadSaliencyModel(second->path, options, progress)));
}

ModelFeed feedOfPicture(ModelResult& result, const Progress& progress) {
    SharedModel& lead = leadOf(result);
    const SaliencyRequest shown{
        .model = lead->source, .modelOptions = lead->options, .images = {result.request.input}};
    const SaliencyResult prepared = prepare(shown, {.request = shown, .model = lead->vision}, progress);
    if (prepared.failure) {
        throw Error(*prepared.failure);
    }
    if (prepared.model != lead->vision) {
        adopt(lead, prepared.model);
        shareMeasuredGuesses(*lead, &lead == &result.model ? result.other : result.model, progress);
    }
    ModelInput input = prepared.input->input;
    Shape size = fixedSizeOf(result);
    if (const Shape& wanted = result.request.inputShape; !wanted.empty()) {
        const Shape picture = result.model->layout().pictureOf(wanted, input.values.shape[1]);
        size = picture.empty() ? size : Shape{picture[2], picture[3]};
    }
    if (prepared.input->photo && !size.empty() &&
        size != Shape{input.values.shape[2], input.values.shape[3]}) {
        Recipe recipe = prepared.model->recipe;
        recipe.resize = Recipe::Resize::Cover;
        recipe.crop = recipe.size = {static_cast<int>(size[1]), static_cast<int>(size[0])};
        input = preprocess(prepared.input->photo->picture, recipe);
    }
    ModelFeed feed = feedOfPixels(input.values, result);
    if (prepared.input->photo) {
        feed.seen = input.seen;
    }
    feed.warnings = prepared.warnings();
    return feed;
}

FloatArray tokensOf(const OpenedModel& model, const Path& text, const Progress& progress) {
    std::vector<std::string> warnings;
    const auto tokenizer = openTokenizer(folderOfModel(locateTokenizer(model.source, progress, warnings)));
    std::vector<float> ids(tokenizer->opening.begin(), tokenizer->opening.end());
    std::string content = readTextFile(text);
    std::erase(content, '\r');
    CachingTokenizer caching(*tokenizer);
    const std::span<const Token> tokens = caching.tokenize(trimmed(content));
    if (tokens.empty()) {
        throw Error("it holds no text", "Write the model's input into it.");
    }
    std::ranges::transform(tokens, std::back_inserter(ids), &Token::id);
    ids.insert(ids.end(), tokenizer->closing.begin(), tokenizer->closing.end());
    return {{1, std::ssize(ids)}, ids};
}

FloatArray arrayFor(const OpenedModel& model, const Network& network, const Path& input,
                    const Progress& progress) {
    if (looksLikeArray(input)) {
        FloatArray array = readFloats(*std::get<SharedTensor>(readImageFile(input, false)));
        if (array.shape.size() + 1 == inputShapeOf(network).size()) {
            array.shape.insert(array.shape.begin(), 1);
        }
        return array;
    }
    if (model.isText() && looksLikeText(input)) {
        return tokensOf(model, input, progress);
    }
    openFile(input); // one that is missing is told so
    if (model.isText()) {
        throw Error("this is no text, and the model reads tokens", "Give a text file, or the ids as .npy.");
    }
    if (looksLikeText(input)) {
        throw Error("text is tokenised only for the weights of GPT-2, T5 or a BERT tagger",
                    "Save the model's first input as .npy, in the shape " +
                        formatShape(inputShapeOf(network)) + '.');
    }
    const std::string why = model.whyNoPictures ? ": " + model.whyNoPictures->cause() : "";
    throw Error("the model cannot be given this file" + why,
                "Save its first input as .npy, in the shape " + formatShape(inputShapeOf(network)) + '.');
}

ModelFeed madeUpFeed(ModelResult& result, const Progress& progress) {
    const Shape own =
        result.request.inputShape.empty() ? inputShapeOf(*result.network) : result.request.inputShape;
    const SharedModel& lead = leadOf(result);
    if (!result.model->vision) {
        return {{own}, {own}};
    }
    if (result.other && !result.other->vision) { // it may have a batch of its own
        const Shape stated = inputShapeOf(networkOf(*result.other, result.request.inputShape, progress));
        return {{stated}, {stated}};
    }
    const std::int64_t channels = lead->vision->classifier.channels;
    Shape single = own;
    if (!single.empty() && single.size() % 2 == 0) {
        single.front() = 1;
    }
    Shape picture = result.model->layout().pictureOf(single, channels);
    if (const Shape size = fixedSizeOf(result);
        picture.empty() || (!size.empty() && result.request.inputShape.empty())) {
        picture = size.empty() ? lead->layout().pictureOf(lead->usualInput(), channels)
                               : Shape{1, channels, size[0], size[1]};
    }
    return feedOfPixels(madeUp({"pixels", picture}), result);
}

} // namespace

ModelFeed feedFor(ModelResult& result, const Progress& progress) {
    const ModelRequest& request = result.request;
    if (request.input.empty()) {
        return madeUpFeed(result, progress);
    }
    ModelFeed feed = blaming(request.input, [&] {
        if (leadOf(result)->vision) {
            return feedOfPicture(result, progress);
        }
        const bool otherReads = result.other && result.other->isText() && !result.model->isText();
        const FloatArray array =
            arrayFor(otherReads ? *result.other : *result.model, *result.network, request.input, progress);
        return ModelFeed{array, array};
    });
    if (!request.inputShape.empty() && request.inputShape != feed.forModel.shape) {
        throw Error(fmt::format("it gives an input of shape {}, and --input-shape is {}",
                                formatShape(feed.forModel.shape), formatShape(request.inputShape)),
                    "Leave one of them out.", request.input);
    }
    return feed;
}

} // namespace loupe
