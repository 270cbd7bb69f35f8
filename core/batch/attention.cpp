#include "core/batch/attention.h"

namespace loupe {

RowAttention::RowAttention(const Batch& batch, std::int64_t row, AttentionKind kind)
    : m_batch(batch), m_kind(kind), m_first(batch.starts[row]) {
    std::int64_t side = batch.widthOf(row);
    if (batch.form == BatchForm::Flat) {
        side = batch.storedWidth;
        m_first = std::min(m_first, batch.cells() - 1) / side * side;
    }
    for (std::int64_t cell = m_first; cell < m_first + side; ++cell) {
        m_sequences.push_back(batch.rowOf(cell));
    }
}

bool RowAttention::sees(std::int64_t query, std::int64_t key) const {
    const bool isKept = m_batch.kept[m_first + key] != 0;
    if (m_kind == AttentionKind::Saved && m_batch.squares.count > 0 &&
        m_batch.form != BatchForm::PackedSequence) {
        return m_batch.squares.allows(m_first + query, m_first + key) &&
               (isKept || m_batch.squares.count > 1);
    }
    return isKept && !isAcrossSequences(query, key) && (m_kind != AttentionKind::Causal || key <= query);
}

} // namespace loupe
