#pragma once

#include "core/batch/batch.h"
#include "core/batch/checks/faults.h"
#include "core/batch/checks/label_shift.h"

#include <set>

namespace loupe {

/// What several checks need, worked out once.
struct Checking {
    const Batch& batch;
    Integers padRuns;
    LabelShift labels;
    /// Whether a single pad next to the text is its EOS, or on the left its BOS.
    bool onePadIsToken = false;

    std::set<std::int64_t> endTokens;

    explicit Checking(const Batch& checked);
    /// It fills the row, where an end token with the pad's id does not.
    bool isPadding(std::int64_t row, std::int64_t cell) const;
    /// Whether the loss is about the token in this cell, wherever its label stands.
    bool isTrained(std::int64_t row, std::int64_t cell) const;
    /// Whether the last token before this cell of the row, white space aside, is an end token.
    bool followsEndToken(std::int64_t row, std::int64_t cell) const;
    /// An id with its token, as in 0 “[PAD]”.
    std::string named(std::int64_t id) const;
};

void findInvertedMask(const Checking& checking, Fault& fault);
void findAttendedPadding(const Checking& checking, Fault& fault);
void findMaskedTokens(const Checking& checking, Fault& fault);
void findMaskHoles(const Checking& checking, Fault& fault);
void findEmptyRows(const Checking& checking, Fault& fault);
void findLengthMismatches(const Checking& checking, Fault& fault);

void findLabelsOnPadding(const Checking& checking, Fault& fault);

void findUnsupervisedRows(const Checking& checking, Fault& fault);
void findMisalignedLabels(const Checking& checking, Fault& fault);
void findLabelLeaks(const Checking& checking, Fault& fault);
void findPreShiftedLabels(const Checking& checking, Fault& fault);
void findUnshiftedDecoderInput(const Checking& checking, Fault& fault);
void findLabelsByWord(const Checking& checking, Fault& fault);

void findIgnoredEos(const Checking& checking, Fault& fault);
void findMissingEndToken(const Checking& checking, Fault& fault);
void findEndThatDoesNotStop(const Checking& checking, Fault& fault);
void findDuplicateBos(const Checking& checking, Fault& fault);
void findBosInside(const Checking& checking, Fault& fault);

void findInvalidOffsets(const Checking& checking, Fault& fault);
void findPositionsOverPadding(const Checking& checking, Fault& fault);
void findUnresetPositions(const Checking& checking, Fault& fault);
void findCrossAttention(const Checking& checking, Fault& fault);
void findNegativeIds(const Checking& checking, Fault& fault);

} // namespace loupe
