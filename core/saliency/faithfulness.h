#pragma once

#include "core/saliency/explanation.h"

#include <array>
#include <span>

namespace loupe {

/// The class's probability as the pixels are deleted or inserted, from none to all in equal steps. A value
/// or a cosine is scaled so that its lowest in any curve is 0, and its highest 1.
struct ProbabilityCurve {
    std::vector<double> byMap;
    std::vector<double> atRandom; ///< the mean over a few random maps that are as coarse

    static double areaUnder(const std::vector<double>& curve);
};

struct RandomisedStage {
    std::string fromLayer; ///< its weights and all later ones were drawn anew
    double correlation;    ///< Spearman's, with the real map
    Heat heat;
};

enum class Trust { Good, Doubtful, Bad };

inline constexpr std::array kTrustNames{"good", "doubtful", "bad"};

struct TrustFinding {
    Trust trust;
    std::string text;
};

struct Faithfulness {
    ProbabilityCurve deletion;
    ProbabilityCurve insertion;
    std::vector<RandomisedStage> randomised;
    std::optional<Completeness> completeness; ///< none where integrated gradients cannot follow the box
    /// The deletion curve by occlusion's map, which finds a small cause that a coarse map misses. Empty for
    /// that map.
    std::vector<double> rivalDeletion;
    Task task = Task::Classes;

    /// In plain words: first the verdict, then one for each of the four tests.
    std::vector<TrustFinding> findings() const;
};

/// With tied values at their mean rank. 0 if either is constant.
double rankCorrelation(std::span<const float> a, std::span<const float> b);

} // namespace loupe
