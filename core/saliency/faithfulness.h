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
    double correlation;    ///< Spearman's, with the real map; 0 if this one is blank
    Heat heat;
};

enum class Trust { Good, Doubtful, Bad };

inline constexpr std::array kTrustNames{"good", "doubtful", "bad"};

struct TrustFinding {
    Trust trust;
    std::string text;
};

/// A small cause is gone within a curve's first step, so these shares of the pixels are deleted too.
inline constexpr std::array kEarlyShares{0.01, 0.02, 0.03};

/// Deletion in the order of another cheap method's map.
struct RivalMap {
    std::string methodId;
    std::vector<double> deletion;
    std::vector<double> earlyDeletion;
};

struct Faithfulness {
    ProbabilityCurve deletion;
    std::vector<double> earlyDeletion;
    ProbabilityCurve insertion;
    bool insertsIntoBlank = false; ///< because the blurred copy still shows the class
    std::vector<RandomisedStage> randomised;
    std::optional<Completeness> completeness; ///< none where integrated gradients cannot follow the box
    std::vector<RivalMap> rivals;
    bool isMapBlank = false;
    Task task = Task::Classes;

    /// The one that lowers the probability soonest. Null if there is none.
    const RivalMap* bestRival() const;
    /// In plain words: first the verdict, then one for each of the four tests.
    std::vector<TrustFinding> findings() const;
};

/// The least share of the pixels whose deletion halves the probability. 1 if none does.
double decisiveShare(const std::vector<double>& earlyDeletion, const std::vector<double>& deletion);

/// The areas under one method's curves.
struct MethodScore {
    std::string methodId;
    double deletion = 0;
    double insertion = 0;

    double merit() const { return insertion - deletion; }
};

struct MethodScores {
    std::vector<MethodScore> methods;
    MethodScore atRandom;
};

/// With tied values at their mean rank. 0 if either is constant.
double rankCorrelation(std::span<const float> a, std::span<const float> b);

} // namespace loupe
