#pragma once

#include "core/batch/batch.h"
#include "core/batch/checks/faults.h"
#include "core/tensor/plane.h"
#include "ui/batch/batch_session.h"

#include <QFont>

namespace loupe {

/// The batch on show and the cells that are selected in it, which all its views share.
class BatchFocus final : public QObject {
    Q_OBJECT

public:
    void setBatch(std::shared_ptr<const CheckedBatch> checked);
    const std::shared_ptr<const CheckedBatch>& checked() const { return m_checked; }
    const Batch& batch() const { return m_checked->batch; }

    /// `row` becomes the current one; by default, that of the first cell.
    void select(const std::vector<CellRun>& runs, bool adds = false, std::int64_t row = -1);
    void selectRows(const Integers& rows, bool adds = false);
    /// A block of the padded grid, or whole rows where a column is -1.
    void selectBlock(Cell from, Cell to, bool adds);

    bool isSelected(std::int64_t cell) const { return (m_marks[cell] & kSelected) != 0; }
    bool isFaulty(std::int64_t cell) const { return (m_marks[cell] & kFaulty) != 0; }
    /// Those with a selected cell.
    Integers selectedRows() const;
    std::int64_t currentRow() const { return m_row; }
    /// "Row 1, step 4: …"
    QString describeCell(std::int64_t cell) const;

signals:
    void batchChanged();
    /// `first` is -1 if nothing is selected.
    void selectionChanged(std::int64_t first);

private:
    static constexpr std::uint8_t kSelected = 1;
    static constexpr std::uint8_t kFaulty = 2;

    void mark(const std::vector<CellRun>& runs, std::uint8_t bit);

    std::shared_ptr<const CheckedBatch> m_checked;
    std::vector<std::uint8_t> m_marks;
    std::int64_t m_row = 0;
};

/// A token for one cell, with its spaces made visible.
QString tokenText(const Batch& batch, std::int64_t id);
/// Wide enough for most of the batch's tokens.
int tokenWidth(const Batch& batch, const QFont& font);

} // namespace loupe
