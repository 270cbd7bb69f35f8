#pragma once

#include "core/batch/batch.h"
#include "core/tensor/walk.h"

namespace loupe {

/// One of a batch's sequences, such as the rejected answers, with the tensors whose names go with it.
struct Strand {
    const NamedTensor* sequences = nullptr;
    SequenceRole role = SequenceRole::Input;
    std::vector<const NamedTensor*> companions;
};

/// The first is that of `first`, and has every tensor that no other claims. The last is a Target without
/// sequences: the masks and lengths that are there for the first one's labels.
std::vector<Strand> strandsOf(const std::vector<NamedTensor>& fields, const NamedTensor& first);

/// Multiple-choice tensors, [B, choices, T], get a row for each choice.
std::vector<NamedTensor> withChoicesAsRows(std::vector<NamedTensor> fields);

} // namespace loupe
