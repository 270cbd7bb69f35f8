#pragma once

#include "core/tensor/walk.h"

namespace loupe {

// What the names of a batch's tensors say, and where they have none, their values.

bool isMaskName(std::string_view name);
/// It marks the tokens that carry loss.
bool isLossMaskName(std::string_view name);
bool isLengthsName(std::string_view name);
bool isOffsetsName(std::string_view name);
bool isLabelsName(std::string_view name);
/// Also those that are usually padded with the pad id, for a loss that ignores it.
bool isTargetName(std::string_view name);
bool isPositionsName(std::string_view name);
bool isWaveformName(std::string_view name);
/// Known by its place in a tuple alone.
bool isUnnamed(std::string_view name);

/// Whether any of the parts of its name, between slashes, dots and underscores, is one of the words.
bool isNamedWith(std::string_view name, std::initializer_list<std::string_view> words);

/// How sure its name makes it that a tensor holds the sequences: from 0, not at all, to 3.
int sequenceRank(const NamedTensor& field);
/// Null if there is none.
const NamedTensor* likeliestSequences(const std::vector<NamedTensor>& fields);
/// Whether they may be one: not weights, nor a matrix or a vector of no known use.
bool mayBeFieldsOfBatch(const std::vector<NamedTensor>& fields);
/// Whether they are a batch beyond doubt, and not weights or some array.
bool areFieldsOfBatch(const std::vector<NamedTensor>& fields);
/// How well a mask, or the like, goes with the sequences by name. Below 0 it belongs to others.
int affinity(std::string_view name, std::string_view sequences);

bool holdsOnlyFlags(const StoredTensor& tensor);
bool holdsIgnoredLabels(const StoredTensor& tensor);

} // namespace loupe
