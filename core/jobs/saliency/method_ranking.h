#pragma once

#include "core/jobs/saliency/saliency_job.h"

namespace loupe {

/// The methods' mean areas over some pictures.
struct MethodRanking {
    static constexpr std::size_t kMostPictures = 8;

    std::vector<MethodScore> methods; ///< the best first
    MethodScore atRandom;
    std::vector<std::string> pictures;
    std::vector<Error> failures; ///< of those that were passed over

    /// With "random" in its place among them.
    std::vector<MethodScore> withRandom() const;
    /// In a sentence.
    std::string verdict() const;
};

/// On pictures at equal distances in the list. Without `methods`, all that suit the model and take seconds at
/// most.
MethodRanking rankMethods(const SaliencyResult& loaded, const std::vector<std::string>& pictures,
                          const SaliencyOptions& options, std::vector<std::string> methods,
                          const Progress& progress);

JsonLine jsonOf(const MethodRanking& ranking, const std::vector<std::string>& warnings);

} // namespace loupe
