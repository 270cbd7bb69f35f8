#pragma once

#include "core/checkpoint/adapters/merge_verdict.h"
#include "core/jobs/checkpoint/token_rows.h"
#include "core/jobs/json_lines.h"
#include "core/jobs/options.h"

namespace loupe {

struct DiffRequest {
    std::string a;
    std::string b;
    DiffOptions options;
    std::string adapter; ///< to ask whether B is A with this merged in
};

extern const Subcommand<DiffRequest> kDiff;

struct DiffResult {
    DiffRequest request;
    std::shared_ptr<const Checkpoint> a;
    std::shared_ptr<const Checkpoint> b;
    std::shared_ptr<const Diff> diff;
    std::optional<MergeVerdict> verdict;
    std::map<std::string, TokenChanges> tokenChanges; ///< by the tensor's name
    std::vector<std::string> warnings;                ///< the checkpoints', then the diff's
};

/// An adapter that is compared with a model stands for that model with the adapter applied.
DiffResult run(const DiffRequest& request, const DiffResult& earlier, const Progress& progress);

JsonLine jsonOf(const DiffResult& result);

} // namespace loupe
