#include "core/jobs/saliency/saliency_job.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/checkpoint/formats/npy.h"
#include "core/hub/hub.h"

#include <future>

namespace loupe {
namespace {

/// Empty for anything but an array.
Shape shapeIfArray(const Path& image) {
    try {
        Shape shape = looksLikeArray(image) ? openCheckpoint(image).tensors.at(0).tensor->shape : Shape();
        if (shape.size() == 3) {
            shape.insert(shape.begin(), 1);
        }
        return shape;
    } catch (const std::exception&) {
        return {}; // it is reported when it is read
    }
}

std::shared_ptr<const SaliencyModel> loadRequested(const SaliencyRequest& request, const Progress& progress) {
    ModelOptions options = request.modelOptions;
    options.likelyInput = request.images.empty() ? Shape() : shapeIfArray(request.images.front());
    std::vector<std::string> warnings;
    const Path path = locateModel(request.model, progress, warnings);
    progress.report("Loading the model");
    auto model = std::make_shared<SaliencyModel>(loadSaliencyModel(path, options, progress));
    append(model->warnings, warnings);
    return model;
}

void writeMaps(const SaliencyResult& result) {
    const SaliencyRequest& request = result.request;
    if (!request.output.empty()) {
        writeFile(request.output,
                  encodePng(renderOverlay(result.input->input.seen, result.explanation.heat, request.style)));
    }
    if (!request.raw.empty()) {
        writeFile(request.raw, encodeNpy(result.explanation.raw));
    }
}

} // namespace

std::vector<std::string> SaliencyResult::warnings() const {
    std::vector<std::string> all = input && input->photo ? input->photo->notes : std::vector<std::string>();
    append(all, explanation.warnings);
    return all;
}

SaliencyResult prepare(const SaliencyRequest& request, const SaliencyResult& earlier,
                       const Progress& progress) {
    const SaliencyRequest& before = earlier.request;
    const bool isLoaded =
        earlier.model && request.model == before.model && request.modelOptions == before.modelOptions;
    if (isLoaded && earlier.input && request.images == before.images && request.stretch == before.stretch) {
        return {request, earlier.model, earlier.input};
    }

    std::future<ImageFile> image;
    if (!request.images.empty()) {
        image = std::async(isLoaded ? std::launch::deferred : std::launch::async, readImageFile,
                           request.images.front(), request.stretch);
    }
    SaliencyResult result{request, isLoaded ? earlier.model : loadRequested(request, progress)};
    if (image.valid()) {
        progress.report("Reading the picture");
        try {
            result.input = std::make_shared<SaliencyInput>(inputFrom(image.get(), result.model->recipe));
        } catch (...) {
            result.failure = currentError().about(request.images.front());
        }
    }
    return result;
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
    result.explanation = explain(model, values, request.options, progress, showPartial);
    writeMaps(result);
    if (request.faithfulness) {
        result.faithfulness = testFaithfulness(model, values, request.options, result.explanation, progress);
    }
    return result;
}

} // namespace loupe
