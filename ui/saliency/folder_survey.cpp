#include "ui/saliency/folder_survey.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/jobs/saliency/picture_stream.h"
#include "core/jobs/saliency/saliency_picture.h"
#include "ui/shell/file_set.h"

#include <QDeadlineTimer>

namespace loupe {
namespace {

constexpr int kSurveyPartMilliseconds = 500;

/// What is set for one picture or one map plays no part.
SaliencyRequest requestForAll(SaliencyRequest request, const std::string& method) {
    request.stretch = false;
    request.options = {.method = method};
    return request;
}

} // namespace

FolderSurvey::FolderSurvey(const SaliencySession& session, JobRunner& runner)
    : m_session(session), m_thumbnails(runner), m_judging(runner, reporting()),
      m_seeking(runner, reporting()), m_comparing(runner, reporting()) {
    connect(&session, &SaliencySession::changed, this, &FolderSurvey::follow);
    connect(&m_thumbnails, &LazyImages::arrived, this, &FolderSurvey::thumbnailsArrived);
}

Job::Handlers FolderSurvey::reporting() {
    return {.failed =
                [this](const Error& error) {
                    emit changed();
                    emit failed(error);
                },
            .cancelled = [this] { emit changed(); }};
}

void FolderSurvey::want() {
    if (!std::exchange(m_isWanted, true)) {
        follow();
    }
}

void FolderSurvey::setMethod(const std::string& method) {
    m_method = method;
    m_showsStored = false;
    startAgain();
}

void FolderSurvey::setSecondModel(const QString& source, bool mayRunScript) {
    m_trustsSecond = mayRunScript;
    m_secondSource = source;
    m_secondLoaded = {};
    compare();
}

void FolderSurvey::follow() {
    const SubjectResult& now = m_session.result();
    const bool isSame = now.prepared.model == m_followed.prepared.model &&
                        now.request.allPictures == m_followed.request.allPictures &&
                        now.prepared.like == m_followed.prepared.like;
    if (isSame || m_session.isRunning() ||
        (!m_isWanted && now.request.pictures.size() < 2 && !now.request.stored)) {
        return;
    }
    if (now.request.stored != m_followed.request.stored) {
        m_showsStored = now.request.stored != nullptr;
    }
    if (now.prepared.model && !m_method.empty() &&
        !findMethod(m_method).suits(now.prepared.model->classifier)) {
        m_method.clear();
    }
    m_followed = now;
    m_thumbnails.clear();
    startAgain();
}

void FolderSurvey::startAgain() {
    for (Job* job : {&m_judging, &m_seeking, &m_comparing}) {
        job->abandon();
    }
    m_result = {.warnings = stdStrings(m_followed.request.listingNotes)};
    m_loaded = m_followed.prepared;
    const bool lacksLike =
        m_loaded.model && m_loaded.model->classifier.task == Task::Embedding && !m_loaded.like;
    if (m_showsStored) {
        showStored();
    } else if (m_loaded.model && !m_followed.request.pictures.isEmpty() && !lacksLike) {
        judge();
    }
    compare();
}

FolderSurvey::Part FolderSurvey::judgeAll(const SaliencyResult& loaded,
                                          const std::vector<std::string>& pictures, const Progress& progress,
                                          const std::function<void(Part)>& deliver) {
    const FolderClasses classes = classesOfFolders(pictures, loaded.model->ownLabels());
    Part part{loaded, {}, hasTrueClass(loaded.model->classifier.task) ? classes.note : ""};
    QDeadlineTimer next(kSurveyPartMilliseconds);
    const auto requestFor = [&](std::size_t place) {
        SaliencyRequest request = loaded.request;
        request.images = {pictures[place]};
        return request;
    };
    const auto progressFor = [&](std::size_t place) {
        progress.report("Judging the pictures", place, pictures.size());
        return progress.quiet();
    };
    const auto take = [&](std::size_t place, const SaliencyResult& result) {
        part.pictures.push_back(judgeResult(result, classes.byPicture[place]));
        if (next.hasExpired()) {
            deliver(std::exchange(part, {loaded}));
            next.setRemainingTime(kSurveyPartMilliseconds);
        }
    };
    explainInTurn(loaded, {pictures.size(), requestFor, progressFor, take});
    return part;
}

void FolderSurvey::judge() {
    m_loaded.request = requestForAll(m_loaded.request, m_method);
    m_loaded.input.reset(); // it may have been stretched
    m_result.first = JudgedFolder::of(m_loaded, m_loaded.request.options);
    const auto take = [this](const Part& part) {
        m_loaded = part.loaded;
        std::ranges::for_each(part.pictures, std::bind_front(&JudgedFolder::add, &m_result.first));
        if (!part.note.empty()) {
            m_result.warnings.push_back(part.note);
        }
        emit changed();
    };
    m_judging.startInParts(
        [loaded = m_loaded, pictures = m_followed.request.allPictures](const Progress& progress,
                                                                       const auto& deliver) {
            return judgeAll(prepareForMany(loaded.request, *pictures, loaded, progress), *pictures, progress,
                            deliver);
        },
        take,
        [this, take](const Part& last) {
            take(last);
            seekHotSpotsOfFirst();
        });
}

void FolderSurvey::showStored() {
    m_result = m_followed.request.stored->result;
    if (m_loaded.model) {
        m_result.first.recipe = m_loaded.model->recipe;
        m_seeking.start(
            [loaded = m_loaded, stored = m_followed.request.stored](const Progress& progress) {
                requireModelOfShards(loaded, stored->result.first, progress);
                return true;
            },
            [this](bool) { seekHotSpotsOfFirst(); });
    }
}

void FolderSurvey::seekHotSpotsOfFirst() {
    m_seeking.start([loaded = m_loaded, pictures = first().pictures](
                        const Progress& progress) { return seekHotSpots(loaded, pictures, progress); },
                    [this](std::optional<HotSpots> found) {
                        m_result.first.hotSpots = std::move(found);
                        emit changed();
                    });
    emit changed();
}

void FolderSurvey::compare() {
    m_comparing.abandon();
    if (!m_secondSource.isEmpty() || !m_showsStored) {
        m_result.second.reset();
    }
    if (m_secondSource.isEmpty() || !m_loaded.model || m_followed.request.pictures.isEmpty()) {
        emit changed();
        return;
    }
    SaliencyRequest request = requestForAll(m_loaded.request, m_method);
    request.model = m_secondSource.toStdString();
    request.modelOptions.mayRunScript = m_trustsSecond;
    const auto take = [this](const Part& part) {
        m_secondLoaded = part.loaded;
        if (!m_result.second) {
            m_result.second = JudgedFolder::of(part.loaded, part.loaded.request.options);
        }
        std::ranges::for_each(part.pictures, std::bind_front(&JudgedFolder::add, &*m_result.second));
        emit changed();
    };
    m_comparing.startInParts(
        [request, earlier = m_secondLoaded, model = m_loaded.model,
         pictures = m_followed.request.allPictures](const Progress& progress, const auto& deliver) {
            const SaliencyResult second = prepareForMany(request, *pictures, earlier, progress);
            blaming(request.model, [&] { requireSameClasses(*model, *second.model); });
            return judgeAll(second, *pictures, progress, deliver);
        },
        take, take);
    emit changed();
}

QString FolderSurvey::qualifierOf(const JudgedFolder& folder) const {
    if (std::ssize(folder.pictures) >= m_followed.request.pictures.size()) {
        return {};
    }
    return isJudging() || isComparing() ? tr(", so far") : tr(", before it was stopped");
}

QImage FolderSurvey::thumbnail(const std::string& picture, const Corners& part, const Recipe& recipe) {
    const std::string key =
        fmt::format("{} {} {} {} {}", picture, part.left, part.top, part.right, part.bottom);
    return m_thumbnails.at(QString::fromStdString(key), [=] { return readThumbnail(picture, part, recipe); });
}

} // namespace loupe
