#pragma once

#include "core/base/assumptions.h"
#include "core/batch/batch.h"
#include "core/batch/building/collator.h"
#include "core/batch/building/padding_report.h"
#include "core/batch/checks/faults.h"
#include "core/batch/reading/saved_batches.h"
#include "ui/shell/job_runner.h"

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

struct CheckedBatch {
    Batch batch;
    std::vector<Fault> faults;
    bool labelsAreTokens = false;
    bool isBuilt = false;
};

/// What follows from a request. A stage whose inputs did not change is shared with the result before.
struct BatchResult {
    BatchRequest request;
    std::shared_ptr<const SubwordTokenizer> tokenizer;
    std::shared_ptr<const std::vector<SavedBatch>> saved;
    std::shared_ptr<const DataSet> data;
    std::shared_ptr<const Collator> collator;
    std::shared_ptr<const PaddingReport> report;
    std::shared_ptr<const CheckedBatch> checked;
    /// As far as they got, so that a wrong guess can be put right.
    std::vector<Assumption> assumptions;
    std::optional<Error> failure;
    std::vector<std::string> warnings;

    std::int64_t batchCount() const;
};

class BatchSession final : public QObject {
    Q_OBJECT

public:
    explicit BatchSession(JobRunner& runner);

    /// If a file cannot be opened, the request is taken back.
    void change(const std::function<void(BatchRequest&)>& edit);
    void reload();

    const BatchRequest& request() const { return m_request; }
    const BatchResult& result() const { return m_result; }
    bool isBusy() const { return m_work.isRunning(); }
    /// For each batch of a saved list, what is wrong with it. Empty until all are checked.
    const std::vector<std::string>& verdicts() const { return m_verdicts; }

signals:
    void changed();
    void surveyed();
    void failed(const loupe::Error& error);

private:
    void start(const BatchResult& earlier);
    void adopt(BatchResult result);
    void survey();

    BatchRequest m_request;
    BatchResult m_result;
    std::vector<std::string> m_verdicts;
    Job m_work;
    Job m_surveying;
};

} // namespace loupe
