#pragma once

#include "core/jobs/saliency/folder_result.h"

namespace loupe {

bool looksLikeShardLines(const Path& path);

struct StoredFolder {
    FolderResult result;
    Overrides settings; ///< those that were given or measured
    /// Clauses such as "shard 2 of 4 is missing".
    std::vector<std::string> gaps;
};

/// The lines that `saliency --json` wrote, as one folder. Lines of different runs are refused.
StoredFolder readShardLines(const std::vector<std::string>& files, const Progress& progress);

/// A request that loads the shards' models with their settings. Throws if it asks for more than their
/// summary.
SaliencyRequest requestToContinue(SaliencyRequest request, const StoredFolder& stored);

/// Throws unless this model says of some of the pictures what the lines do.
void requireModelOfShards(const SaliencyResult& loaded, const JudgedFolder& stored, const Progress& progress);

} // namespace loupe
