#include "core/generation/token_evidence.h"

#include "core/base/lists.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace loupe {
namespace {

constexpr std::int64_t kFewestTokensTested = 4;

double meanOfCurve(const std::vector<double>& curve) {
    return std::reduce(curve.begin(), curve.end()) / static_cast<double>(curve.size());
}

/// `sign` is 1 where a higher curve is the better one.
bool beatsChance(const TokenCurves& curves, double sign) {
    constexpr double kShareToBeat = 0.9;
    constexpr double kLeastMargin = 0.02; // of the curve's range
    const double own = sign * meanOfCurve(curves.byAttribution);
    const auto beaten = std::ranges::count_if(
        curves.atRandom, [&](const std::vector<double>& curve) { return sign * meanOfCurve(curve) < own; });
    const auto [lowest, highest] = std::ranges::minmax(curves.byAttribution);
    return static_cast<double>(beaten) >= kShareToBeat * static_cast<double>(curves.atRandom.size()) &&
           own - (sign * meanOfCurve(curves.randomMean())) > kLeastMargin * (highest - lowest);
}

} // namespace

std::vector<TokenId> Decision::tokens() const {
    std::vector<TokenId> all = prompt;
    append(all, written);
    return all;
}

double TokenAttribution::incompleteness() const {
    if (!expectedSum) {
        return 0;
    }
    constexpr double kSmallestLogitThatMatters = 0.1;
    return std::abs(std::reduce(attributions.begin(), attributions.end(), 0.0) - *expectedSum) /
           std::max<double>(std::abs(*expectedSum), kSmallestLogitThatMatters);
}

std::vector<double> TokenCurves::randomMean() const {
    std::vector<double> mean(byAttribution.size());
    for (const std::vector<double>& curve : atRandom) {
        for (std::size_t point = 0; point < mean.size(); ++point) {
            mean[point] += curve[point] / static_cast<double>(atRandom.size());
        }
    }
    return mean;
}

TokenTrust::Verdict TokenTrust::verdict() const {
    if (counts.empty() || counts.back() < kFewestTokensTested) {
        return Verdict::TooShort;
    }
    const bool deletes = beatsChance(deletion, -1);
    const bool inserts = beatsChance(insertion, 1);
    return deletes && inserts ? Verdict::Passes : deletes || inserts ? Verdict::Mixed : Verdict::Fails;
}

std::string TokenTrust::describe() const {
    switch (verdict()) {
    case Verdict::Passes:
        return "The ranking passes both tests. Blanking its top tokens lowers the score faster than chance, "
               "and restoring them raises it faster.";
    case Verdict::Mixed:
        return beatsChance(deletion, -1)
                   ? "The ranking passes one test of two. Blanking its top tokens lowers the score, but "
                     "alone they do not bring it back faster than chance."
                   : "The ranking passes one test of two. Its top tokens alone bring the score back, but "
                     "blanking them lowers it no faster than chance.";
    case Verdict::Fails:
        return "The ranking does not clearly beat chance in either test. Try another method.";
    case Verdict::TooShort:
        break;
    }
    return "The text has too few tokens to tell a ranking from chance.";
}

} // namespace loupe
