#pragma once

#include "core/checkpoint/settings.h"
#include "core/checkpoint/survey.h"
#include "core/jobs/json_lines.h"
#include "core/jobs/options.h"

namespace loupe {

struct InspectRequest {
    std::string source;
    std::string filter;
    bool stats = false;
    bool check = false;
    bool allSettings = false;
};

extern const Subcommand<InspectRequest> kInspect;

/// What opening a checkpoint tells, of the tensors that pass the filter.
struct Listing {
    Checkpoint checkpoint;
    std::vector<Setting> settings;
    std::map<std::string, std::string> parameters; ///< that the optimizer's tensors belong to, by their names
};

struct Inspection {
    InspectRequest request;
    std::shared_ptr<const Listing> listing;
    std::vector<TensorSurvey> surveys; ///< one for each tensor, with statistics or a check
    std::vector<Finding> findings;
    std::vector<std::string> warnings;
};

/// `surveyed` is told of each tensor as it is done.
Inspection run(const InspectRequest& request, const Inspection& earlier, const Progress& progress,
               const std::function<void(std::size_t, const TensorSurvey&)>& surveyed = {});

JsonLine jsonOf(const Inspection& inspection);

} // namespace loupe
