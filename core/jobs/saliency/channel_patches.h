#pragma once

#include "core/jobs/saliency/saliency_job.h"
#include "core/saliency/folder/top_patches.h"

namespace loupe {

struct ChannelPatches {
    TopPatches top;              ///< whose places are in shares of each photo's sides
    std::vector<Error> failures; ///< of the pictures that were passed over
};

/// For all of a layer's channels in one pass. Without a layer's name, of a CAM's default.
ChannelPatches findChannelPatches(const SaliencyResult& loaded, const std::vector<std::string>& pictures,
                                  const std::string& layer, const Progress& progress);

/// Throws if the layer has no such channel.
const std::vector<TopPatch>& patchesOfChannel(const TopPatches& patches, std::int64_t channel);

} // namespace loupe
