#pragma once

#include "core/io/saliency_input.h"
#include "core/saliency/explain.h"
#include "ui/shell/job_runner.h"

#include <QStringList>

namespace loupe {

/// What the saliency page has open and has computed, without its widgets. Each change redoes only the
/// steps that it outdates: loading the model, reading the picture, explaining.
class SaliencySession final : public QObject {
    Q_OBJECT
public:
    struct Model {
        QString source;
        ModelOptions options;
        std::shared_ptr<const SaliencyModel> loaded;
    };

    struct Result {
        Model model;
        QString picture;
        bool stretch = false;
        SaliencyOptions options;
        std::shared_ptr<const SaliencyInput> input;
        QImage photo; ///< no larger than a screen needs; null for an array
        Explanation explanation;
    };

    explicit SaliencySession(JobRunner& runner);

    /// If it fails, the model before it stays.
    void loadModel(const QString& source, const ModelOptions& options);
    /// Files or folders. The first becomes the current picture.
    void addPictures(const QStringList& sources);
    void removePicture(const QString& picture);
    void setPicture(const QString& picture);
    void setOptions(const SaliencyOptions& options);
    void setStretch(bool stretch);
    void reload();

    const Model& model() const { return m_model; }
    /// The one being loaded, or the last that was asked for.
    const Model& wantedModel() const { return m_wanted; }
    const QStringList& pictures() const { return m_pictures; }
    const QString& picture() const { return m_picture; }
    const SaliencyOptions& options() const { return m_options; }
    bool stretch() const { return m_stretch; }
    /// While a job runs, this is the result before it. Null if there is none, or the last attempt failed.
    const std::shared_ptr<const Result>& result() const { return m_result; }

    bool isLoading() const { return m_loading.isRunning(); }
    bool isBusy() const { return isLoading() || m_listing.isRunning() || m_explaining.isRunning(); }

signals:
    void changed();
    void failed(const loupe::Error& error, bool whileLoading);

private:
    void adoptModel(std::shared_ptr<const SaliencyModel> loaded);
    void explainAgain();
    void settleAfterCancel();

    Model m_model;
    Model m_wanted;
    QStringList m_pictures;
    QString m_picture;
    bool m_stretch = false;
    SaliencyOptions m_options;
    std::shared_ptr<const Result> m_result;
    bool m_pictureIsFresh = false; ///< the result's input can serve again
    Job m_loading;
    Job m_listing;
    Job m_explaining;
};

} // namespace loupe
