#pragma once

#include "core/batch/batch.h"
#include "core/batch/checks/faults.h"
#include "core/tensor/plane.h"
#include "ui/batch/batch_session.h"

#include <QColor>
#include <QFont>

namespace loupe {

/// The batch on show and the cells that are selected in it, which all its views share.
class BatchFocus final : public QObject {
    Q_OBJECT

public:
    /// Shows the first sequence that has a fault, or else the one that was on show.
    void setBatch(CheckedSequences sequences, bool isBuilt);
    void showSequence(std::size_t index);
    const CheckedSequences& sequences() const { return m_sequences; }
    std::size_t sequenceIndex() const { return m_index; }
    bool isBuilt() const { return m_isBuilt; }
    /// The sequence on show.
    const CheckedSequence& checked() const { return m_checked; }
    const Batch& batch() const { return m_checked->batch; }

    /// `row` becomes the current one; by default, that of the first cell.
    void select(const std::vector<CellRun>& runs, bool adds = false, std::int64_t row = -1);
    void selectRows(const Integers& rows, bool adds = false);
    /// A block of the padded grid, or whole rows where a column is -1.
    void selectBlock(Cell from, Cell to, bool adds);

    bool isSelected(std::int64_t cell) const { return (m_marks[cell] & kSelected) != 0; }
    /// The colour of the fault or the caution that a cell has; invalid if it has none.
    QColor findingColour(std::int64_t cell) const;
    /// Those with a selected cell.
    Integers selectedRows() const;
    std::int64_t currentRow() const { return m_row; }
    /// "Row 1, step 4: …"
    QString describeCell(std::int64_t cell) const;
    /// The same for a place in the padded grid. Empty past the end of its row.
    QString describePlace(Cell place) const;

signals:
    /// Another batch is on show.
    void sequencesChanged();
    /// Another batch is, or another of its sequences.
    void batchChanged();
    /// `first` is -1 if nothing is selected.
    void selectionChanged(std::int64_t first);

private:
    static constexpr std::uint8_t kSelected = 1;
    static constexpr std::uint8_t kFaulty = 2;
    static constexpr std::uint8_t kCautioned = 4;

    void mark(const std::vector<CellRun>& runs, std::uint8_t bit);

    CheckedSequences m_sequences;
    std::size_t m_index = 0;
    bool m_isBuilt = false;
    CheckedSequence m_checked;
    std::vector<std::uint8_t> m_marks;
    std::int64_t m_row = 0;
};

/// A token for one cell, with its spaces, line breaks and tabs made visible.
QString tokenText(const Batch& batch, std::int64_t id);
/// Wide enough for most of the batch's tokens.
int tokenWidth(const Batch& batch, const QFont& font);

} // namespace loupe
