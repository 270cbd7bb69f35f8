#pragma once

#include "ui/batch/batch_session.h"
#include "ui/shell/export.h"
#include "ui/widgets/bar_chart.h"

#include <QFrame>
#include <QLabel>

namespace loupe {

/// The lengths of the whole data set, what truncation cuts, and the padding under each way of batching.
class DataSetView final : public QFrame {
    Q_OBJECT

public:
    explicit DataSetView(BatchSession& session);

    std::vector<Export> exports() const;

signals:
    void pointedAt(const QString& readout);
    /// A bar of the histogram led to a batch.
    void exampleChosen();

private:
    void refresh();

    BatchSession& m_session;
    std::shared_ptr<const PaddingReport> m_report;
    QLabel* m_summary;
    BarChart* m_lengths;
    BarChart* m_padding;
};

} // namespace loupe
