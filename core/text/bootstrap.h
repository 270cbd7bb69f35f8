#pragma once

#include "core/text/compare.h"

namespace loupe {

struct BootstrapOptions {
    std::size_t resamples = 1000;
    std::uint32_t seed = 12345; // sacreBLEU's

    bool operator==(const BootstrapOptions&) const = default;
};

/// With fewer, resamples repeat each other, and any gap looks significant.
inline constexpr std::size_t kFewestSegmentsToResample = 20;
inline constexpr double kSignificanceLevel = 0.05;

/// One system on one measure, over the resamples.
struct Resampled {
    double mean = 0;
    double halfWidth = 0; ///< of the interval that holds 95% of them
    /// Against the first system, which has none.
    std::optional<double> pValue;
    /// It scored the same as the first system in every resample. Its p-value is then 1.
    bool identical = false;

    /// As in "± 0.73, p = 0.001".
    std::string summary(const Measure& measure) const;
};

/// Calls `score(resample, times)` for each, from several threads, with how often it draws each segment.
void forEachResample(std::uint32_t segments, const BootstrapOptions& options, std::size_t threads,
                     const Progress& progress,
                     const std::function<void(std::size_t, const std::vector<std::uint32_t>&)>& score);
/// `baseline` is null for the first system. `realGap` is that of the two on the whole corpus.
Resampled judgeResamples(const std::vector<double>& scores, const std::vector<double>* baseline,
                         double realGap);
/// " That is unlikely to be chance (p = 0.002)."
std::string describeChance(double pValue);

struct Bootstrap {
    BootstrapOptions options;
    std::vector<std::vector<Resampled>> bySystem; ///< then by measure
    std::vector<std::string> warnings;
};

/// The paired bootstrap, with sacreBLEU's samples and formulas.
Bootstrap resample(const Comparison& comparison, const BootstrapOptions& options,
                   const Progress& progress = {});

/// A sentence or two on how a system fares against the first. `bootstrap` may be null.
std::string verdictOn(const Comparison& comparison, const Bootstrap* bootstrap, std::size_t system,
                      std::size_t measure);

} // namespace loupe
