#include "core/jobs/saliency/saliency_loading.h"

#include "core/base/lists.h"
#include "core/checkpoint/checkpoint.h"
#include "core/hub/hub.h"
#include "core/saliency/fit/measured_guesses.h"
#include "core/saliency/folder/folder_classes.h"

namespace loupe {
namespace {

/// Empty for anything but an array.
Shape shapeIfArray(const Path& image) {
    try {
        Shape shape = looksLikeArray(image) ? openCheckpoint(image).tensors.at(0).tensor->shape : Shape();
        if (shape.size() % 2 == 1) { // it lacks the batch's axis
            shape.insert(shape.begin(), 1);
        }
        return shape;
    } catch (const std::exception&) {
        return {}; // it is reported when it is read
    }
}

std::vector<std::pair<Path, std::int64_t>> labelledPictures(const SaliencyModel& model,
                                                            const SaliencyRequest& request) {
    std::vector<std::pair<Path, std::int64_t>> labelled;
    if (request.allImages && model.classifier.task == Task::Classes) {
        const FolderClasses classes = classesOfFolders(*request.allImages, model.ownLabels());
        for (std::size_t place = 0; place < classes.byPicture.size(); ++place) {
            if (const std::optional<std::int64_t> index = classes.byPicture[place]) {
                labelled.emplace_back((*request.allImages)[place], *index);
            }
        }
    }
    return labelled;
}

} // namespace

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

std::shared_ptr<const SaliencyModel> withMeasuredGuesses(const std::shared_ptr<const SaliencyModel>& model,
                                                         const SaliencyRequest& request,
                                                         const Picture& picture, const Progress& progress) {
    const std::vector<std::pair<Path, std::int64_t>> labelled = labelledPictures(*model, request);
    const auto readLabelled = [&](std::size_t place) -> std::optional<std::pair<Picture, std::int64_t>> {
        try {
            Picture read = readPicture(labelled[place].first, request.stretch).picture;
            preprocess(read, model->recipe);
            return std::pair(std::move(read), labelled[place].second);
        } catch (const Error&) {
            return std::nullopt; // it is reported when its turn comes
        }
    };
    const MeasuredGuesses found = measureGuesses(*model, {picture, labelled.size(), readLabelled}, progress);

    SaliencyRequest changed = request;
    changed.modelOptions.measured = found.overruled;
    auto measured =
        std::make_shared<SaliencyModel>(found.overruled.empty() ? *model : *loadRequested(changed, progress));
    for (Assumption& assumption : measured->assumptions) {
        if (found.confirmed.contains(assumption.name)) {
            assumption.source = Source::Measured;
            assumption.reason = found.confirmed.at(assumption.name).reason;
        }
    }
    for (const auto& [name, proposal] : found.overruled) {
        measured->overruled[name] = proposal.value;
    }
    measured->fit = found.fit;
    if (found.fit.verdict == Fit::Verdict::Bad) {
        measured->warnings.push_back(found.fit.describe());
    }
    return measured;
}

std::shared_ptr<const SaliencyModel> withFolderNames(const std::shared_ptr<const SaliencyModel>& model,
                                                     const SaliencyRequest& request) {
    if (!request.allImages || !hasTrueClass(model->classifier.task)) {
        return model;
    }
    Labels labels = model->ownLabels();
    for (const auto& [index, name] : classesOfFolders(*request.allImages, model->ownLabels()).names) {
        labels[index] = name;
    }
    if (labels == model->labels) {
        return model;
    }
    auto named = std::make_shared<SaliencyModel>(*model);
    named->numberedLabels = model->ownLabels();
    named->labels = std::move(labels);
    return named;
}

} // namespace loupe
