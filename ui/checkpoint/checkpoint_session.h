#pragma once

#include "core/checkpoint/diff.h"
#include "core/checkpoint/settings.h"
#include "core/checkpoint/survey.h"
#include "ui/checkpoint/tensor_tree.h"
#include "ui/shell/file_watcher.h"
#include "ui/shell/job_runner.h"

namespace loupe {

/// What the checkpoint page has open and has computed, without its widgets. The listing comes first; the
/// statistics and the comparison follow.
class CheckpointSession final : public QObject {
    Q_OBJECT

public:
    struct Opened {
        QStringList sources; ///< the first is shown, and compared with the second; all can be averaged
        Checkpoint a;
        std::optional<Checkpoint> b;
        TensorTree tree;
        std::vector<int>
            layers; ///< the floating-point tensors that are not the optimizer's, in the tree's order
        std::vector<Setting> settings;
        std::vector<std::string> warnings;
    };

    explicit CheckpointSession(JobRunner& runner);

    /// If it fails, what was open stays.
    void open(const QStringList& sources);
    void reload();
    void setDiffOptions(const DiffOptions& options);

    /// Null until something has opened.
    const std::shared_ptr<const Opened>& current() const { return m_opened; }
    /// Those being opened, or else those that are open.
    QStringList sources() const;
    /// One for each of A's tensors; empty of statistics until its turn has come.
    const std::vector<TensorSurvey>& surveys() const { return m_surveys; }
    const std::vector<Finding>& findings() const { return m_findings; }
    bool isSurveying() const { return m_surveying.isRunning(); }
    bool isSurveyComplete() const { return m_surveyComplete; }
    const std::shared_ptr<const Diff>& diff() const { return m_diff; }
    bool isComparing() const { return m_comparing.isRunning(); }
    const DiffOptions& diffOptions() const { return m_diffOptions; }
    std::vector<Path> files() const;

signals:
    void changed();
    /// `again` says that the same file was open before.
    void opened(bool again);
    void tensorsSurveyed(const std::vector<std::size_t>& tensors);
    /// These also come when the work is cancelled or fails.
    void surveyEnded();
    void comparisonEnded();
    void failed(const loupe::Error& error);
    void rewritten(const loupe::Path& file);

private:
    void adopt(std::shared_ptr<const Opened> read);
    void startSurvey();
    void endSurvey(const std::vector<Finding>& ofTheRest = {});
    void startComparison();

    QStringList m_wanted;
    std::shared_ptr<const Opened> m_opened;
    std::vector<TensorSurvey> m_surveys;
    std::vector<Finding> m_findings;
    bool m_surveyComplete = false;
    DiffOptions m_diffOptions;
    std::shared_ptr<const Diff> m_diff;
    FileWatcher m_watcher;
    Job m_opening;
    Job m_surveying;
    Job m_comparing;
};

} // namespace loupe
