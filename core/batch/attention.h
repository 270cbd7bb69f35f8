#pragma once

#include "core/batch/batch.h"

#include <cstdint>

namespace loupe {

enum class AttentionKind { Padding, Causal, Saved };

/// What the tokens of one stored row may see. A packed row holds several sequences.
class RowAttention {
public:
    /// For the stored row that holds this row of the batch, which must outlive it.
    RowAttention(const Batch& batch, std::int64_t row, AttentionKind kind);

    std::int64_t firstCell() const { return m_first; }
    std::int64_t side() const { return std::ssize(m_sequences); }
    /// Steps count from the first cell.
    bool sees(std::int64_t query, std::int64_t key) const;
    bool isAcrossSequences(std::int64_t query, std::int64_t key) const {
        return m_sequences[query] != m_sequences[key];
    }

private:
    const Batch& m_batch;
    AttentionKind m_kind;
    std::int64_t m_first;
    Integers m_sequences;
};

} // namespace loupe
