#pragma once

#include "core/checkpoint/diff.h"
#include "core/jobs/json_lines.h"
#include "core/jobs/options.h"

namespace loupe {

struct DiffRequest {
    std::string a;
    std::string b;
    DiffOptions options;
};

extern const Subcommand<DiffRequest> kDiff;

struct DiffResult {
    DiffRequest request;
    std::shared_ptr<const Checkpoint> a;
    std::shared_ptr<const Checkpoint> b;
    std::shared_ptr<const Diff> diff;
    std::vector<std::string> warnings; ///< the checkpoints', then the diff's
};

DiffResult run(const DiffRequest& request, const DiffResult& earlier, const Progress& progress);

JsonLine jsonOf(const DiffResult& result);

} // namespace loupe
