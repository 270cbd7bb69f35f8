#pragma once

#include "core/base/assumptions.h"
#include "core/batch/batch.h"
#include "core/batch/building/collator.h"
#include "core/batch/building/padding_report.h"
#include "core/batch/checks/checked_batch.h"
#include "core/batch/reading/saved_batches.h"
#include "ui/shell/request_session.h"

namespace loupe {

/// All that the user has chosen.
struct BatchRequest {
    bool isBuilding = true;
    QString vocabulary;
    std::int64_t index = 0;

    QStringList saved;
    Overrides overrides;

    QStringList inputs; ///< without them, the typed text
    QString typed;
    QString column;
    BuildOptions options;
};

using CheckedSequences = std::shared_ptr<const std::vector<CheckedBatch>>;
using CheckedSequence = std::shared_ptr<const CheckedBatch>;

/// What follows from a request. A stage whose inputs did not change is shared with the result before.
struct BatchResult {
    BatchRequest request;
    std::shared_ptr<const SubwordTokenizer> tokenizer;
    std::shared_ptr<const std::vector<SavedBatch>> saved;
    std::shared_ptr<const DataSet> data;
    std::shared_ptr<const Collator> collator;
    std::shared_ptr<const PaddingReport> report;
    CheckedSequences checked;
    /// As far as they got, so that a wrong guess can be put right.
    std::vector<Assumption> assumptions;
    std::optional<Error> failure;
    std::vector<std::string> warnings;

    std::int64_t batchCount() const;
};

class BatchSession final : public RequestSession<BatchRequest, BatchResult> {
    Q_OBJECT

public:
    explicit BatchSession(JobRunner& runner);

    /// For each batch of a saved list, what is wrong with it. Empty until all are checked.
    const std::vector<std::string>& verdicts() const { return m_verdicts; }

signals:
    void surveyed();

private:
    void replaced(const BatchResult& earlier) override;

    std::vector<std::string> m_verdicts;
    Job m_surveying;
};

} // namespace loupe
