#pragma once

#include "core/jobs/saliency/folder_result.h"
#include "ui/saliency/lazy_images.h"
#include "ui/saliency/saliency_session.h"

namespace loupe {

/// What the model, and a second one, make of all the open pictures. It grows as they are judged.
class FolderSurvey final : public QObject {
    Q_OBJECT

public:
    FolderSurvey(const SaliencySession& session, JobRunner& runner);

    /// Several pictures are judged unasked, and a single one from this call on.
    void want();
    /// Empty for the model's usual one.
    void setMethod(const std::string& method);
    void setSecondModel(const QString& source, bool mayRunScript = false);
    void startAgain();

    const FolderResult& result() const { return m_result; }
    const JudgedFolder& first() const { return m_result.first; }
    /// The models as they are loaded. Without a model where there is none yet.
    const SaliencyResult& loaded() const { return m_loaded; }
    const SaliencyResult& secondLoaded() const { return m_secondLoaded; }
    const std::string& method() const { return m_method; }
    const QString& secondSource() const { return m_secondSource; }
    bool isJudging() const { return m_judging.isRunning(); }
    bool isSeeking() const { return m_seeking.isRunning(); }
    bool isComparing() const { return m_comparing.isRunning(); }
    /// Nothing, or as in ", so far".
    QString qualifierOf(const JudgedFolder& folder) const;
    /// Null until it has been read.
    QImage thumbnail(const std::string& picture, const Corners& part, const Recipe& recipe);

signals:
    void changed();
    void thumbnailsArrived();
    void failed(const loupe::Error& error);

private:
    struct Part {
        SaliencyResult loaded;
        std::vector<JudgedPicture> pictures;
        std::string note;
    };

    void follow();
    void judge();
    void showStored();
    void seekHotSpotsOfFirst();
    void compare();
    Job::Handlers reporting();
    static Part judgeAll(const SaliencyResult& loaded, const std::vector<std::string>& pictures,
                         const Progress& progress, const std::function<void(Part)>& deliver);

    const SaliencySession& m_session;
    SubjectResult m_followed;
    bool m_isWanted = false;
    bool m_showsStored = false;
    std::string m_method;
    QString m_secondSource;
    bool m_trustsSecond = false;
    SaliencyResult m_loaded;
    SaliencyResult m_secondLoaded;
    FolderResult m_result;
    LazyImages m_thumbnails;
    Job m_judging;
    Job m_seeking;
    Job m_comparing;
};

} // namespace loupe
