#pragma once

#include "core/jobs/checkpoint/diff.h"
#include "core/jobs/checkpoint/inspect.h"
#include "ui/checkpoint/tensor_tree.h"
#include "ui/shell/file_watcher.h"
#include "ui/shell/session.h"

namespace loupe {

/// Names, as the network uses them. Null for the file's order.
using TensorOrder = std::shared_ptr<const std::vector<std::string>>;

struct CheckpointRequest {
    QStringList sources; ///< the first is shown, and compared with the second; all can be averaged
    DiffOptions diffOptions;
    TensorOrder order;
};

/// What is known before any values are read.
struct OpenedCheckpoints {
    QStringList sources;
    std::shared_ptr<const Listing> listing;
    std::shared_ptr<const Checkpoint> b;
    bool isWithAdapter = false; ///< B is an adapter for A
    QString adapter;            ///< a third file, which B may have been merged with
    TensorTree tree;
    /// The floating-point tensors that are not the optimizer's, in the tree's order.
    std::vector<int> layers;
    std::vector<std::string> warnings;

    const Checkpoint& a() const { return listing->checkpoint; }
};

/// It comes in stages: the listing, the comparison, and the statistics a few tensors at a time.
struct CheckpointResult {
    CheckpointRequest request;
    std::shared_ptr<const OpenedCheckpoints> opened;
    std::shared_ptr<const Diff> diff;
    std::string verdict;                                    ///< on that adapter
    std::shared_ptr<const std::vector<std::string>> tokens; ///< of the embedding's rows
    bool isCompared = false; ///< also if that failed, or there is one checkpoint
    /// One for each of A's tensors.
    std::shared_ptr<const std::vector<TensorSurvey>> surveys;
    std::vector<bool> isSurveyed;
    std::shared_ptr<const std::vector<Finding>> findings; ///< once all are
    std::optional<Error> failure;
};

class CheckpointSession final : public Session<CheckpointRequest, CheckpointResult> {
    Q_OBJECT

public:
    explicit CheckpointSession(JobRunner& runner);

    /// If it fails, what was open stays.
    void open(const QStringList& sources, const TensorOrder& order);
    bool hasOrder(const std::vector<std::string>& order) const {
        return request().order && *request().order == order;
    }
    void setDiffOptions(const DiffOptions& options);

    /// Null until something has opened.
    const std::shared_ptr<const OpenedCheckpoints>& current() const { return result().opened; }
    /// Empty of statistics until a tensor's turn has come.
    const std::vector<TensorSurvey>& surveys() const { return *result().surveys; }
    /// After a cancel, those found so far.
    const std::vector<Finding>& findings() const { return m_findings; }
    bool isSurveying() const { return isRunning() && !isSurveyComplete(); }
    bool isSurveyComplete() const { return result().findings != nullptr; }

    const std::shared_ptr<const Diff>& diff() const { return result().diff; }
    bool isComparing() const { return isRunning() && !result().isCompared; }
    const DiffOptions& diffOptions() const { return request().diffOptions; }

    std::vector<Path> files() const;

signals:
    /// `again` says that the same file was open before.
    void opened(bool again);
    void tensorsSurveyed(const std::vector<std::size_t>& tensors);
    /// These also come when the work is cancelled or fails.
    void surveyEnded();
    void comparisonEnded();
    void rewritten(const loupe::Path& file);

private:
    void replaced(const CheckpointResult& earlier) override;
    void takenBack() override;

    std::vector<Finding> m_findings;
    FileWatcher m_watcher;
};

} // namespace loupe
