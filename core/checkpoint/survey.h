#pragma once

#include "core/checkpoint/checks/checks.h"

namespace loupe {

struct TensorSurvey {
    std::optional<Statistics> statistics; ///< nothing if the values cannot be read
    std::vector<Finding> findings;
};

/// The job of `inspect --stats` and `--check`: one pass over every tensor. `surveyed` is told of each as it
/// is done, from one thread at a time.
std::vector<TensorSurvey>
surveyCheckpoint(const Checkpoint& checkpoint, bool check, const Progress& progress = {},
                 const std::function<void(std::size_t, const TensorSurvey&)>& surveyed = {});

/// What a survey does not see: wrong checksums of bytes that no tensor views, and, if a folder was named, the
/// errors in its other checkpoint files. A filter limits it to the tensors that pass.
std::vector<Finding> checkRestOf(const Checkpoint& checkpoint, const Progress& progress = {},
                                 const std::string& filter = {});

/// With those about the file itself: errors first, and otherwise in the file's order.
std::vector<Finding> allFindings(const Checkpoint& checkpoint, const std::vector<TensorSurvey>& surveys,
                                 const std::vector<Finding>& ofTheRest = {});

/// Says so if some tensors' values cannot be read.
std::optional<std::string> unreadWarning(const Checkpoint& checkpoint,
                                         const std::vector<TensorSurvey>& surveys);

} // namespace loupe
