#pragma once

#include "core/batch/building/padding_report.h"
#include "core/jobs/batch/batch_job.h"
#include "ui/shell/session.h"

namespace loupe {

using CheckedSequences = std::shared_ptr<const std::vector<CheckedBatch>>;
using CheckedSequence = std::shared_ptr<const CheckedBatch>;

/// The job's result, with the one batch that is on show.
struct ShownBatch : BatchResult {
    std::shared_ptr<const PaddingReport> report;
    CheckedSequences checked;
    std::vector<Assumption> assumptions;
    std::vector<std::string> allWarnings;
};

class BatchSession final : public Session<BatchRequest, ShownBatch> {
    Q_OBJECT

public:
    explicit BatchSession(JobRunner& runner);

    /// For each batch of a saved list, what is wrong with it. Empty until all are checked.
    const std::vector<std::string>& verdicts() const { return m_verdicts; }

signals:
    void surveyed();

private:
    void replaced(const ShownBatch& earlier) override;

    std::vector<std::string> m_verdicts;
    Job m_surveying;
};

} // namespace loupe
