#pragma once

#include "core/base/ledger.h"
#include "core/checkpoint/carried_settings.h"
#include "core/checkpoint/convert.h"
#include "core/checkpoint/state_dict.h"

namespace loupe {

// What converting and averaging share.

/// The state dict among some of a checkpoint's tensors. Throws if there is none, and warns of what it chose.
StateDict requireStateDict(const Checkpoint& checkpoint, const std::vector<NamedTensor>& among,
                           std::vector<std::string>& warnings);

const Value& dictOf(const std::vector<NamedTensor>& tensors, ValueArena& arena);

const Value& plainTreeOf(const Checkpoint& checkpoint, ValueArena& arena);

/// The checkpoint's tensors but those that a state dict is known to leave out, or that requireStateDict() has
/// named.
Ledger ledgerOfWeights(const std::vector<NamedTensor>& tensors, const StateDict& weights);
void warnOfUnwritten(const Ledger& ledger, std::vector<std::string>& warnings);

/// Writes a plain tree that was made from `sources`, whole or not at all, and never over one of them.
void saveTree(const Value& root, const CarriedSettings& settings, std::span<const Checkpoint> sources,
              const Path& output, const Progress& progress, Written& written);

} // namespace loupe
