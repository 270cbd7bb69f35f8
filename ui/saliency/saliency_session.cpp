#include "ui/saliency/saliency_session.h"

#include "core/io/hub.h"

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
                                 explainAgain(); // a picture may have come with the model
                                 emit failed(error, true);
                             },
                         .cancelled = [this] { settleAfterCancel(); }}),
      m_listing(runner, {.failed =
                             [this](const Error& error) {
                                 emit changed();
                                 emit failed(error, false);
                             },
                         .cancelled = [this] { emit changed(); }}),
      m_explaining(runner, {.failed =
                                [this](const Error& error) {
                                    m_result.reset();
                                    emit changed();
                                    emit failed(error, false);
                                },
                            .cancelled = [this] { settleAfterCancel(); }}) {}

void SaliencySession::loadModel(const QString& source, const ModelOptions& options) {
    m_wanted = {source, options};
    m_explaining.abandon();
    m_loading.start(
        [source = source.toStdString(), options](const Progress& progress) {
            std::vector<std::string> warnings;
            auto model = std::make_shared<SaliencyModel>(
                loadSaliencyModel(locateModel(source, progress, warnings), options, progress));
            model->warnings.insert(model->warnings.end(), warnings.begin(), warnings.end());
            return model;
        },
        [this](auto loaded) { adoptModel(std::move(loaded)); });
    emit changed();
}

void SaliencySession::adoptModel(std::shared_ptr<const SaliencyModel> loaded) {
    bool keepsChoices = m_wanted.source == m_model.source;
    try {
        checkOptions(*loaded, m_options);
    } catch (const Error&) {
        keepsChoices = false;
    }
    if (!keepsChoices) {
        m_options.target.clear();
        m_options.layer.clear();
    }
    m_model = {m_wanted.source, m_wanted.options, std::move(loaded)};
    explainAgain();
}

void SaliencySession::addPictures(const QStringList& sources) {
    m_listing.start(
        [sources](const Progress& progress) {
            QStringList found;
            for (const QString& source : sources) {
                progress.report("Listing pictures");
                const Path path = source.toStdString();
                for (const Path& picture : isFolder(path) ? picturesIn(path) : std::vector{path}) {
                    found << QString::fromStdString(picture);
                }
            }
            return found;
        },
        [this](const QStringList& found) {
            m_pictures += found;
            m_pictures.removeDuplicates();
            m_pictureIsFresh = false;
            setPicture(found.front());
        });
}

void SaliencySession::removePicture(const QString& picture) {
    const qsizetype place = m_pictures.indexOf(picture);
    m_pictures.removeAll(picture);
    if (picture == m_picture) {
        m_result.reset();
        setPicture(m_pictures.value(std::min(place, m_pictures.size() - 1)));
    }
    emit changed();
}

void SaliencySession::setPicture(const QString& picture) {
    if (std::exchange(m_picture, picture) != picture) {
        m_options.target.clear();
        m_stretch = false;
    }
    explainAgain();
}

void SaliencySession::setOptions(const SaliencyOptions& options) {
    m_options = options;
    explainAgain();
}

void SaliencySession::setStretch(bool stretch) {
    m_stretch = stretch;
    explainAgain();
}

void SaliencySession::reload() {
    m_pictureIsFresh = false;
    const Model again = m_model.loaded ? m_model : m_wanted;
    if (!again.source.isEmpty()) {
        loadModel(again.source, again.options);
    }
}

void SaliencySession::explainAgain() {
    m_explaining.abandon();
    if (m_model.loaded && !m_picture.isEmpty() && !isLoading()) {
        Result next{m_model, m_picture, m_stretch, m_options};
        if (m_pictureIsFresh && m_result && m_result->model.loaded == m_model.loaded &&
            m_result->picture == m_picture && m_result->stretch == m_stretch) {
            next.input = m_result->input;
            next.photo = m_result->photo;
        }
        m_explaining.start(
            [next](const Progress& progress) {
                auto result = std::make_shared<Result>(next);
                const SaliencyModel& model = *next.model.loaded;
                if (!result->input) {
                    progress.report("Reading the picture");
                    result->input = std::make_shared<SaliencyInput>(
                        readSaliencyInput(next.picture.toStdString(), model.recipe, next.stretch));
                    result->photo = photoToShow(*result->input);
                }
                result->explanation = explain(model, result->input->input.values, next.options, progress);
                return result;
            },
            [this](auto result) {
                m_result = std::move(result);
                m_pictureIsFresh = true;
                emit changed();
            });
    }
    emit changed();
}

/// The choices go back to those of the result on show, so that the controls never misdescribe it.
void SaliencySession::settleAfterCancel() {
    if (m_result && m_result->model.loaded == m_model.loaded) {
        m_picture = m_result->picture;
        m_stretch = m_result->stretch;
        m_options = m_result->options;
    } else {
        m_result.reset();
    }
    emit changed();
}

} // namespace loupe
