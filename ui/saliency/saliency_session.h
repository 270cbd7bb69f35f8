#pragma once

#include "core/jobs/saliency/saliency_input.h"
#include "core/saliency/saliency_model.h"
#include "ui/shell/job_runner.h"

#include <QImage>

namespace loupe {

/// The model and the picture that the saliency page has open, without its widgets. Each change redoes only
/// the steps that it outdates.
class SaliencySession final : public QObject {
    Q_OBJECT

public:
    struct Model {
        QString source;
        ModelOptions options;
        std::shared_ptr<const SaliencyModel> loaded;
    };

    /// A picture as a model is shown it.
    struct Subject {
        Model model;
        QString picture;
        bool stretch = false;
        SaliencyInput input;
        QImage photo; ///< no larger than a screen needs; null for an array

        const FloatArray& values() const { return input.input.values; }
    };

    explicit SaliencySession(JobRunner& runner);

    /// If it fails, the model before it stays.
    void loadModel(const QString& source, const ModelOptions& options);
    /// Files or folders. The first becomes the current picture.
    void addPictures(const QStringList& sources);
    void removePicture(const QString& picture);
    void setPicture(const QString& picture);
    void setStretch(bool stretch);
    void reload();

    const Model& model() const { return m_model; }
    /// The one being loaded, or the last that was asked for.
    const Model& wantedModel() const { return m_wanted; }
    const QStringList& pictures() const { return m_pictures; }
    const QString& picture() const { return m_picture; }
    /// What the folders held beside pictures.
    const QStringList& listingNotes() const { return m_listingNotes; }
    bool stretch() const { return m_stretch; }
    /// While a job runs, the one before it. Null if there is none, or the picture could not be read.
    const std::shared_ptr<const Subject>& subject() const { return m_subject; }
    bool isLoading() const { return m_loading.isRunning(); }
    bool isBusy() const { return isLoading() || m_listing.isRunning() || m_reading.isRunning(); }

signals:
    void changed();
    void folderAdded();
    void failed(const loupe::Error& error, bool whileLoading);

private:
    void readAgain();
    void settleAfterCancel();

    Model m_model;
    Model m_wanted;
    QStringList m_pictures;
    QStringList m_listingNotes;
    QString m_picture;
    bool m_stretch = false;
    std::shared_ptr<const Subject> m_subject;
    Job m_loading;
    Job m_listing;
    Job m_reading;
};

} // namespace loupe
