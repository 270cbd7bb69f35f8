#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

namespace loupe {

/// What one pass learns about some values. All but the counts is over the finite ones, and for complex
/// values over their real parts. Positions are row-major, and -1 where there is none.
struct Statistics {
    std::int64_t finiteCount = 0;
    std::int64_t nanCount = 0;
    std::int64_t infCount = 0;
    std::int64_t zeroCount = 0;
    double sum = 0;
    double squaredDeviations = 0;
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();
    double absMax = 0; ///< of a complex value, its modulus
    double imaginarySum = 0;
    std::int64_t firstNanAt = -1;
    std::int64_t firstInfAt = -1;
    std::int64_t minAt = -1;
    std::int64_t maxAt = -1;

    std::int64_t count() const { return finiteCount + nanCount + infCount; }
    std::int64_t nonFiniteCount() const { return nanCount + infCount; }
    std::int64_t absMaxAt() const { return -min > max ? minAt : maxAt; }
    /// These are NaN where there are too few values.
    double mean() const;
    double least() const { return finiteCount > 0 ? min : NAN; }
    double most() const { return finiteCount > 0 ? max : NAN; }
    double zeroShare() const { return static_cast<double>(zeroCount) / static_cast<double>(finiteCount); }
    /// With n − 1, as torch.std.
    double deviation() const;
    double rootMeanSquare() const;

    /// `first` is the position of the first value.
    void add(std::span<const float> values, std::int64_t first);
    void add(std::span<const double> values, std::int64_t first);
    /// Real and imaginary parts in turn.
    void addComplex(std::span<const double> numbers, std::int64_t first);
    /// With values that come later.
    void merge(const Statistics& later);
};

} // namespace loupe
