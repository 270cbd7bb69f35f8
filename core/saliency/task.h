#pragma once

#include <array>
#include <string>

namespace loupe {

/// What a model's outputs mean.
enum class Task {
    Classes,    ///< one is true: a softmax, or for a single logit a sigmoid between two classes
    MultiLabel, ///< each has a sigmoid of its own
    Regression, ///< they are the values themselves
};

inline constexpr std::array kTaskNames{"classes", "multi-label", "regression"};

/// "97.3%" for a probability, and "-4.262" for a value.
std::string formatOutput(Task task, double number);

} // namespace loupe
