#include "core/jobs/saliency/saliency_job.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/checkpoint/formats/npy.h"
#include "core/jobs/saliency/saliency_loading.h"
#include "core/jobs/saliency/saliency_picture.h"
#include "core/saliency/fit/measured_guesses.h"

#include <future>

namespace loupe {
namespace {

/// A picture to compare with makes sense for an embedding alone.
SaliencyRequest withImpliedTask(SaliencyRequest request) {
    if (!request.like.empty()) {
        request.modelOptions.overrides.try_emplace("task", nameOf(Task::Embedding));
    }
    return request;
}

std::shared_ptr<const LikedPicture> readLiked(const SaliencyRequest& request, const SaliencyModel& model,
                                              const Progress& progress) {
    if (model.classifier.task != Task::Embedding) {
        throw Error(fmt::format("--like is for embedding, and the task is {}", nameOf(model.classifier.task)),
                    "Leave one of them out.");
    }
    const ModelInput input = readSaliencyInput(request.like, model.recipe, request.stretch).input;
    return blaming(request.like, [&] {
        return std::make_shared<const LikedPicture>(
            LikedPicture{input.seen, embed(model, input.values, progress)});
    });
}

void addInput(ImageFile image, SaliencyResult& result, const Progress& progress) {
    const auto* photo = std::get_if<PictureFile>(&image);
    if (photo != nullptr && !result.model->fit && hasGuessesToMeasure(*result.model)) {
        result.model =
            withMeasuredGuesses(result.model, withImpliedTask(result.request), photo->picture, progress);
    }
    result.input = std::make_shared<SaliencyInput>(inputFrom(std::move(image), result.model->recipe));
}

} // namespace

std::vector<std::string> SaliencyResult::warnings() const {
    std::vector<std::string> all = input && input->photo ? input->photo->notes : std::vector<std::string>();
    append(all, explanation.warnings);
    return all;
}

SaliencyOptions SaliencyResult::completed(SaliencyOptions options) const {
    if (options.method.empty()) {
        options.method =
            options.layer.empty() ? usualMethodFor(model->classifier) : usualCamFor(model->classifier);
    }
    if (like) {
        options.like = like->embedding;
    }
    return options;
}

Corners SaliencyResult::boxInPhoto(const Corners& box) const {
    const PixelRect& placed = input->input.photoRect;
    const PixelSize size = input->photo ? input->photo->picture.size : placed.size;
    const bool isLetterboxed = model->recipe.resize == Recipe::Resize::Fit;
    const auto mapped = [&](double place, int start, int placedSide, double side) {
        const double inPhoto = (place - start) * side / placedSide;
        return isLetterboxed && input->photo ? std::clamp(inPhoto, 0.0, side) : inPhoto;
    };
    return {mapped(box.left, placed.left, placed.size.width, size.width),
            mapped(box.top, placed.top, placed.size.height, size.height),
            mapped(box.right, placed.left, placed.size.width, size.width),
            mapped(box.bottom, placed.top, placed.size.height, size.height)};
}

FloatArray SaliencyResult::rawMapOf(const Explanation& map) const {
    const bool isOfLayer = map.method().usesLayer && map.method().heat != HeatKind::Pixels;
    return isOfLayer || map.raw.shape != input->input.values.shape ? map.raw
                                                                   : model->recipe.layout.toOwn(map.raw);
}

SaliencyResult prepare(const SaliencyRequest& request, const SaliencyResult& earlier,
                       const Progress& progress) {
    const SaliencyRequest& before = earlier.request;
    const bool isLoaded = earlier.model && request.model == before.model &&
                          request.modelOptions == before.modelOptions &&
                          (request.like.empty() || earlier.model->classifier.task == Task::Embedding);
    SaliencyResult result{request};
    if (isLoaded && earlier.input && request.images == before.images && request.stretch == before.stretch) {
        result.model = earlier.model;
        result.input = earlier.input;
    } else {
        std::future<ImageFile> image;
        if (!request.images.empty()) {
            image = std::async(isLoaded ? std::launch::deferred : std::launch::async, readImageFile,
                               request.images.front(), request.stretch);
        }
        result.model = isLoaded ? earlier.model : loadRequested(withImpliedTask(request), progress);
        try {
            if (image.valid()) {
                progress.report("Reading the picture");
                addInput(image.get(), result, progress);
            }
        } catch (...) {
            result.failure = currentError().about(request.images.front());
        }
    }
    if (result.model != earlier.model || request.allImages != before.allImages) {
        result.model = withFolderNames(result.model, request);
    }
    if (!request.like.empty()) {
        const bool isRead = earlier.like && result.model == earlier.model && request.like == before.like &&
                            request.stretch == before.stretch;
        result.like = isRead ? earlier.like : readLiked(request, *result.model, progress);
    }
    return result;
}

void writeMaps(const SaliencyResult& result) {
    const SaliencyRequest& request = result.request;
    if (!request.output.empty()) {
        writeFile(request.output, encodePng(renderExplanation(result.input->input.seen, result.explanation,
                                                              request.options, request.style)));
    }
    if (!request.raw.empty()) {
        writeFile(request.raw, encodeNpy(result.rawMapOf(result.explanation)));
    }
}

SaliencyResult run(const SaliencyRequest& request, const SaliencyResult& earlier, const Progress& progress,
                   const std::function<void(Explanation)>& showPartial) {
    SaliencyResult result = prepare(request, earlier, progress);
    if (result.failure) {
        throw Error(*result.failure);
    }
    const SaliencyModel& model = *result.model;
    const FloatArray& values = result.input->input.values;
    if (request.listsLayers) {
        result.layers = surveyLayers(model, values, progress);
        return result;
    }
    const SaliencyOptions options = result.completed(request.options);
    result.explanation = explain(model, values, options, progress, showPartial);
    writeMaps(result);
    if (request.faithfulness) {
        result.faithfulness = testFaithfulness(model, values, options, result.explanation, progress);
    }
    return result;
}

} // namespace loupe
