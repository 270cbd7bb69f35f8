#pragma once

#include "core/jobs/saliency/shard_lines.h"
#include "ui/shell/session.h"

#include <QImage>

namespace loupe {

/// A picture as a model is shown it.
struct SaliencySubject {
    SaliencyResult prepared;
    QImage photo; ///< no larger than a screen needs; null for an array

    const SaliencyModel& model() const { return *prepared.model; }
    QString modelSource() const { return QString::fromStdString(prepared.request.model); }
    QString picture() const { return QString::fromStdString(prepared.request.images.front()); }
    const SaliencyInput& input() const { return *prepared.input; }
    const FloatArray& values() const { return input().input.values; }
    /// An embedding has no map until there is a second picture.
    bool lacksLike() const { return model().classifier.task == Task::Embedding && !prepared.like; }
};

struct ChosenModel {
    QString source;
    ModelOptions options;

    bool operator==(const ChosenModel&) const = default;
};

/// What the maps, the gallery and the other tabs all work on.
struct SubjectRequest {
    ChosenModel model;
    QStringList pictures;
    QStringList sources;                                         ///< the files and folders that gave them
    std::shared_ptr<const std::vector<std::string>> allPictures; ///< the same as `pictures`, for the jobs
    std::shared_ptr<const StoredFolder> stored; ///< where they came with the results of shards
    QString picture;
    QString like; ///< the picture that an embedding is compared with; by default the first other one
    bool stretch = false;
    QStringList listingNotes; ///< what the folders held beside pictures
    int drops = 0;            ///< a picture that is dropped again is read again
    int foldersAdded = 0;
};

struct SubjectResult {
    SubjectRequest request;
    SaliencyResult prepared;
    /// Null if there is no picture, or it could not be read.
    std::shared_ptr<const SaliencySubject> subject;
    /// One that did not load. The model before it stays, and so do the pictures that came with it.
    std::optional<ChosenModel> refusedModel;
    std::optional<Error> failure;
};

class SaliencySession final : public Session<SubjectRequest, SubjectResult> {
    Q_OBJECT

public:
    explicit SaliencySession(JobRunner& runner);

    /// With its model, its images and what is set for them. `picture` is one of theirs, or empty.
    void startOver(const SaliencyRequest& request, const QString& picture);
    void loadModel(const ChosenModel& model);
    /// Files, folders or the lines of shards. The first becomes the current picture.
    void addPictures(const QStringList& sources);
    void removePicture(const QString& picture);
    void setPicture(const QString& picture);
    void setLike(const QString& picture);
    void setStretch(bool stretch);

    const ChosenModel& chosenModel() const { return result().request.model; }
    /// Null until one has loaded.
    const std::shared_ptr<const SaliencyModel>& model() const { return result().prepared.model; }
    /// The one being loaded, or the last that was asked for.
    const ChosenModel& wantedModel() const;
    const QStringList& pictures() const { return request().pictures; }
    const QString& picture() const { return request().picture; }
    bool stretch() const { return request().stretch; }
    /// While the work runs, the one before it.
    const std::shared_ptr<const SaliencySubject>& subject() const { return result().subject; }

    bool isLoading() const { return isRunning() && request().model != chosenModel(); }

signals:
    void folderAdded();

private:
    void replaced(const SubjectResult& earlier) override;
};

} // namespace loupe
