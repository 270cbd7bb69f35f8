#include "ui/saliency/saliency_session.h"

#include "core/base/text.h"
#include "core/image/qt/picture_folder.h"
#include "ui/shell/file_set.h"

namespace loupe {
namespace {

constexpr int kLongestShownSide = 2048;

QImage photoToShow(const SaliencyInput& input) {
    if (!input.photo) {
        return {};
    }
    const QImage photo = toImage(input.photo->picture);
    const bool large = std::max(photo.width(), photo.height()) > kLongestShownSide;
    return large ? photo.scaled(kLongestShownSide, kLongestShownSide, Qt::KeepAspectRatio,
                                Qt::SmoothTransformation)
                 : photo;
}

SaliencyRequest jobRequestOf(const SubjectRequest& request) {
    SaliencyRequest job{.model = request.model.source.toStdString(),
                        .modelOptions = request.model.options,
                        .stretch = request.stretch};
    if (!request.picture.isEmpty()) {
        job.images = {request.picture.toStdString()};
    }
    if (request.foldersAdded > 0) {
        job.allImages = request.allPictures;
    }
    return job;
}

/// Empty if there is no other picture.
std::string likeOf(const SubjectRequest& request) {
    if (request.like != request.picture && request.pictures.contains(request.like)) {
        return request.like.toStdString();
    }
    const auto other =
        std::ranges::find_if(request.pictures, [&](const QString& each) { return each != request.picture; });
    return other == request.pictures.end() ? "" : other->toStdString();
}

void addLike(const SaliencyResult& earlier, SubjectResult& result, const Progress& progress) {
    SaliencyResult& prepared = result.prepared;
    SaliencyRequest job = prepared.request;
    job.like = likeOf(result.request);
    if (earlier.like && earlier.model == prepared.model && earlier.request.like == job.like) {
        prepared.request = job;
        prepared.like = earlier.like;
        return;
    }
    try {
        prepared = prepare(job, prepared, progress);
    } catch (const Error& error) {
        result.failure = error;
    }
}

SubjectResult subjectFor(const SubjectRequest& request, const SubjectResult& earlier,
                         const Progress& progress) {
    if (request.model.source.isEmpty()) {
        return {request};
    }
    SaliencyResult reusable = earlier.prepared;
    if (request.drops != earlier.request.drops) {
        reusable.input.reset();
        reusable.like.reset();
    }
    SubjectResult result{request, prepare(jobRequestOf(request), reusable, progress)};
    result.failure = result.prepared.failure;
    if (result.prepared.input && result.prepared.model->classifier.task == Task::Embedding) {
        addLike(reusable, result, progress);
    }
    if (result.prepared.model == earlier.prepared.model && result.prepared.input == earlier.prepared.input &&
        result.prepared.like == earlier.prepared.like) {
        result.subject = earlier.subject;
    } else if (result.prepared.input) {
        result.subject = std::make_shared<SaliencySubject>(
            SaliencySubject{result.prepared, photoToShow(*result.prepared.input)});
    }
    return result;
}

SubjectResult subjectOrRefusal(const SubjectRequest& request, const SubjectResult& earlier,
                               const Progress& progress,
                               const SaliencySession::ShowPartial& /*showPartial*/) {
    try {
        return subjectFor(request, earlier, progress);
    } catch (const Error& error) {
        SubjectRequest withEarlierModel = request;
        withEarlierModel.model = earlier.request.model;
        SubjectResult result = subjectFor(withEarlierModel, earlier, progress);
        result.refusedModel = request.model;
        result.failure = error;
        return result;
    }
}

void choosePicture(SubjectRequest& request, const QString& picture) {
    request.stretch = request.stretch && request.picture == picture;
    request.picture = picture;
}

void notePictures(SubjectRequest& request) {
    request.allPictures = std::make_shared<const std::vector<std::string>>(stdStrings(request.pictures));
}

/// In the place of the pictures that were open. A model on the hub is not fetched at a file's word.
void openShards(const QStringList& files, SubjectRequest& request, const Progress& progress) {
    const auto stored = std::make_shared<const StoredFolder>(readShardLines(stdStrings(files), progress));
    const JudgedFolder& folder = stored->result.first;
    request = {.model = request.model,
               .sources = files,
               .stored = stored,
               .drops = request.drops + 1,
               .foldersAdded = request.foldersAdded + 1};
    if (isFile(folder.model) || isFolder(folder.model)) {
        request.model = {QString::fromStdString(folder.model), {.device = request.model.options.device}};
    }
    request.model.options.overrides = stored->settings;
    for (const JudgedPicture& judged : folder.pictures) {
        request.pictures << QString::fromStdString(judged.picture);
    }
    request.picture = request.pictures.front();
    notePictures(request);
}

void addListed(const QStringList& sources, SubjectRequest& request, const Progress& progress) {
    if (std::ranges::any_of(pathsOf(sources), looksLikeShardLines)) {
        return openShards(sources, request, progress);
    }
    QStringList found;
    std::vector<std::string> notes;
    for (const std::string& path : stdStrings(sources)) {
        progress.report("Listing pictures");
        for (const std::string& picture : isFolder(path) ? picturesIn(path, notes) : std::vector{path}) {
            found << QString::fromStdString(picture);
        }
    }
    for (const std::string& note : notes) {
        request.listingNotes << QString::fromStdString(printable(note));
    }
    request.listingNotes.removeDuplicates();
    request.sources = (request.stored ? request.pictures : request.sources) + sources;
    request.sources.removeDuplicates();
    request.stored.reset();
    request.pictures += found;
    request.pictures.removeDuplicates();
    notePictures(request);
    choosePicture(request, found.front());
    ++request.drops;
    if (found.size() > sources.size()) {
        ++request.foldersAdded;
    }
}

} // namespace

SaliencySession::SaliencySession(JobRunner& runner) : Session(runner, subjectOrRefusal) {
    connect(this, &SessionSignals::started, this,
            &SessionSignals::changed); // the views show what is being read
}

void SaliencySession::startOver(const SaliencyRequest& request, const QString& picture) {
    forgetFiles();
    changeWithFiles([request, picture](SubjectRequest& wanted, const Progress& progress) {
        wanted = {};
        if (!request.images.empty()) {
            addListed(qtStrings(request.images), wanted, progress);
        }
        wanted.model = {QString::fromStdString(request.model), request.modelOptions};
        wanted.picture = wanted.pictures.contains(picture) ? picture : wanted.picture;
        wanted.like = QString::fromStdString(request.like);
        wanted.stretch = request.stretch;
    });
}

void SaliencySession::loadModel(const ChosenModel& model) {
    if (model.source == chosenModel().source && model.options.overrides == chosenModel().options.overrides &&
        model.options.device == chosenModel().options.device) {
        forgetFiles();
    }
    change([&](SubjectRequest& wanted) { wanted.model = model; });
}

void SaliencySession::addPictures(const QStringList& sources) {
    changeWithFiles(std::bind_front(addListed, sources));
}

void SaliencySession::removePicture(const QString& picture) {
    change([&](SubjectRequest& wanted) {
        const qsizetype place = wanted.pictures.indexOf(picture);
        wanted.pictures.removeAll(picture);
        wanted.sources = wanted.pictures;
        wanted.stored.reset();
        notePictures(wanted);
        if (picture == wanted.picture) {
            choosePicture(wanted, wanted.pictures.value(std::min(place, wanted.pictures.size() - 1)));
        }
    });
}

void SaliencySession::setPicture(const QString& picture) {
    change([&](SubjectRequest& wanted) { choosePicture(wanted, picture); });
}

void SaliencySession::setLike(const QString& picture) {
    change([&](SubjectRequest& wanted) { wanted.like = picture; });
}

void SaliencySession::setStretch(bool stretch) {
    change([&](SubjectRequest& wanted) { wanted.stretch = stretch; });
}

const ChosenModel& SaliencySession::wantedModel() const {
    return !isRunning() && result().refusedModel ? *result().refusedModel : request().model;
}

void SaliencySession::replaced(const SubjectResult& earlier) {
    if (result().request.foldersAdded > earlier.request.foldersAdded) {
        emit folderAdded();
    }
}

} // namespace loupe
