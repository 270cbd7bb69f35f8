#pragma once

#include "core/checkpoint/convert.h"
#include "core/checkpoint/state_dict.h"

namespace loupe {

// What converting and averaging share.

/// The state dict among some of a checkpoint's tensors. Throws if there is none, and warns of what it chose.
StateDict requireStateDict(const Checkpoint& checkpoint, const std::vector<NamedTensor>& among,
                           std::vector<std::string>& warnings);

const Value& dictOf(const std::vector<NamedTensor>& tensors, ValueArena& arena);

/// Writes a plain tree that was made from `sources`, whole or not at all, and never over one of them.
void saveTree(const Value& root, std::span<const Checkpoint> sources, const Path& output,
              const Progress& progress, Written& written);

} // namespace loupe
