#include "ui/saliency/saliency_session.h"

#include "core/base/text.h"
#include "core/hub/hub.h"
#include "core/image/qt/picture_folder.h"

#include <algorithm>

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

} // namespace

SaliencySession::SaliencySession(JobRunner& runner)
    : m_loading(runner, {.failed =
                             [this](const Error& error) {
                                 readAgain(); // a picture may have come with the model
                                 emit failed(error, true);
                             },
                         .cancelled = [this] { settleAfterCancel(); }}),
      m_listing(runner, {.failed =
                             [this](const Error& error) {
                                 emit changed();
                                 emit failed(error, false);
                             },
                         .cancelled = [this] { emit changed(); }}),
      m_reading(runner, {.failed =
                             [this](const Error& error) {
                                 m_subject.reset();
                                 emit changed();
                                 emit failed(error, false);
                             },
                         .cancelled = [this] { settleAfterCancel(); }}) {}

void SaliencySession::loadModel(const QString& source, const ModelOptions& options) {
    m_wanted = {source, options};
    m_reading.abandon();
    m_loading.start(
        [source = source.toStdString(), options](const Progress& progress) {
            std::vector<std::string> warnings;
            auto model = std::make_shared<SaliencyModel>(
                loadSaliencyModel(locateModel(source, progress, warnings), options, progress));
            model->warnings.insert(model->warnings.end(), warnings.begin(), warnings.end());
            return model;
        },
        [this](auto loaded) {
            m_model = {m_wanted.source, m_wanted.options, std::move(loaded)};
            readAgain();
        });
    emit changed();
}

void SaliencySession::addPictures(const QStringList& sources) {
    m_listing.start(
        [sources](const Progress& progress) {
            QStringList found;
            std::vector<std::string> notes;
            for (const QString& source : sources) {
                progress.report("Listing pictures");
                const Path path = source.toStdString();
                for (const Path& picture : isFolder(path) ? picturesIn(path, notes) : std::vector{path}) {
                    found << QString::fromStdString(picture);
                }
            }
            return std::pair(found, notes);
        },
        [this, sources](const auto& listed) {
            const auto& [found, notes] = listed;
            for (const std::string& note : notes) {
                m_listingNotes << QString::fromStdString(printable(note));
            }
            m_listingNotes.removeDuplicates();
            m_pictures += found;
            m_pictures.removeDuplicates();
            setPicture(found.front());
            if (found.size() > sources.size()) {
                emit folderAdded();
            }
        });
}

void SaliencySession::removePicture(const QString& picture) {
    const qsizetype place = m_pictures.indexOf(picture);
    m_pictures.removeAll(picture);
    if (picture == m_picture) {
        m_subject.reset();
        setPicture(m_pictures.value(std::min(place, m_pictures.size() - 1)));
    }
    emit changed();
}

void SaliencySession::setPicture(const QString& picture) {
    m_stretch = std::exchange(m_picture, picture) == picture && m_stretch;
    readAgain();
}

void SaliencySession::setStretch(bool stretch) {
    m_stretch = stretch;
    readAgain();
}

void SaliencySession::reload() {
    Model again = m_model.loaded ? m_model : m_wanted;
    again.options.mayRunScript = false; // the file may be another by now
    if (!again.source.isEmpty()) {
        loadModel(again.source, again.options);
    }
}

void SaliencySession::readAgain() {
    m_reading.abandon();
    if (m_model.loaded && !m_picture.isEmpty() && !isLoading()) {
        m_reading.start(
            [wanted = Subject{m_model, m_picture, m_stretch}](const Progress& progress) {
                progress.report("Reading the picture");
                auto subject = std::make_shared<Subject>(wanted);
                subject->input = readSaliencyInput(wanted.picture.toStdString(), wanted.model.loaded->recipe,
                                                   wanted.stretch);
                subject->photo = photoToShow(subject->input);
                return subject;
            },
            [this](auto subject) {
                m_subject = std::move(subject);
                emit changed();
            });
    }
    emit changed();
}

void SaliencySession::settleAfterCancel() {
    if (m_subject && m_subject->model.loaded == m_model.loaded) {
        m_picture = m_subject->picture;
        m_stretch = m_subject->stretch;
    } else {
        m_subject.reset();
    }
    emit changed();
}

} // namespace loupe
