#pragma once

#include "core/history/lineup.h"

namespace loupe {

struct Steps {
    std::vector<std::optional<std::int64_t>> ofEach;
    std::string unit;
    std::string key;
};

/// From the global step, else the epoch, else the names: the first of them that tells most checkpoints apart.
/// Nothing if none does.
std::optional<Steps> stepsOf(const std::vector<RunCheckpoint>& checkpoints);

/// The whole numbers in a save's name, or else in its folder's. Decimals are scores, and are left out.
std::vector<std::int64_t> numbersInName(const Path& save);

/// Keras counts epochs from 1 in its checkpoints' names, and from 0 in its logs.
bool isOfKeras(const Path& save);

/// A name with "#" for each number: the same for all that one line of a script saves.
std::string namePatternOf(const Path& save);
std::string commonestPattern(const std::vector<RunCheckpoint>& checkpoints);

} // namespace loupe
