#pragma once

#include "core/jobs/tagging/tagging_job.h"

namespace loupe {

/// The request for some dropped files. Those that only add to what is open join it: another system's tags for
/// the same sentences, or what a file of scores or a model lacks.
TaggingRequest requestWith(TaggingRequest open, std::vector<std::string> sources);

} // namespace loupe
