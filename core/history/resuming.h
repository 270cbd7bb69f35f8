#pragma once

#include "core/history/lineup.h"

#include <set>

namespace loupe {

/// A resumed run may go on in another folder, from any of its checkpoints. This gives those that came after
/// that one, and throws if the folders are of separate runs. The checkpoints are in the order of their steps.
std::set<Path> abandonedOnResuming(const std::vector<RunCheckpoint>& checkpoints, const LogStarts& logStarts);

} // namespace loupe
