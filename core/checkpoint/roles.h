#pragma once

#include "core/tensor/walk.h"

#include <initializer_list>
#include <string_view>

namespace loupe {

/// What a tensor is to its model, as its name and type tell. Only weights are averaged and ranked as weights.
/// They are in the order of their interest.
enum class TensorRole {
    Weight,
    AdapterFactor, ///< half of a low-rank update: only the product has a meaning
    Codes,
    RunningStatistic,
    Table, ///< indices or a mask
    Counter,
    TrainingState,
    Bookkeeping, ///< a callback's best score, an observer's range: infinite until first set
};

TensorRole roleOf(const NamedTensor& named);
/// As JSON spells it: "running-statistic".
std::string_view nameOf(TensorRole role);

/// Whether a tensor belongs to an optimizer, a scheduler or a random generator.
bool isTrainingState(std::string_view name);

/// Whether a path names weights that are kept beside the trained ones, such as their moving average.
bool isSecondCopy(std::string_view path);

/// Whether one of the parts between the separators is one of the words, in any letter case.
bool hasWord(std::string_view path, std::string_view separators,
             std::initializer_list<std::string_view> words);

/// Up to and with the last slash.
std::string_view containerOf(std::string_view name);

} // namespace loupe
