#include "core/tensor/statistics.h"

#include "core/base/vectorised.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace loupe {
namespace {

// Small enough that the second look at a block finds it in the nearest cache.
constexpr std::size_t kBlockValues = 2048;

/// Its sum is not finite if a value is not, and the rest is then meaningless.
Statistics assumingFinite(std::span<const double> block) {
    const double* values = block.data();
    const std::size_t count = block.size();
    double least = values[0];
    double most = values[0];
    double sum = 0;
    std::int32_t zeros = 0;
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : zeros)
    for (std::size_t index = 0; index < count; ++index) {
        least = values[index] < least ? values[index] : least;
        most = values[index] > most ? values[index] : most;
        zeros += values[index] == 0 ? 1 : 0;
    }
#pragma omp simd reduction(+ : sum)
    for (std::size_t index = 0; index < count; ++index) {
        sum += values[index];
    }
    const double mean = least == most ? least : sum / static_cast<double>(count);
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (std::size_t index = 0; index < count; ++index) {
        squares += (values[index] - mean) * (values[index] - mean);
    }
    return {.finiteCount = std::ssize(block),
            .zeroCount = zeros,
            .sum = sum,
            .squaredDeviations = squares,
            .min = least,
            .max = most,
            .absMax = std::max(std::abs(least), std::abs(most))};
}

using EightFloats = float __attribute__((vector_size(32)));
using EightCounts = std::int32_t __attribute__((vector_size(32)));
using FourDoubles = double __attribute__((vector_size(32)));

/// The same in one pass, which float32's range and precision allow. It sums in float64, and takes the block's
/// first value off each, so that little cancels in the squared deviations.
Statistics assumingFinite(std::span<const float> block) {
    constexpr std::size_t kLanes = 8;
    const float first = block.front();
    EightFloats least = first - EightFloats{};
    EightFloats most = least;
    EightCounts zeros{};
    FourDoubles lowSum{};
    FourDoubles highSum{};
    FourDoubles lowSquares{};
    FourDoubles highSquares{};
    const auto add = [&](const float* eight) {
        EightFloats values;
        std::memcpy(&values, eight, sizeof values);
        least = values < least ? values : least;
        most = values > most ? values : most;
        zeros -= values == 0; // true is -1
        const FourDoubles low = FourDoubles{eight[0], eight[1], eight[2], eight[3]} - double{first};
        const FourDoubles high = FourDoubles{eight[4], eight[5], eight[6], eight[7]} - double{first};
        lowSum += low;
        highSum += high;
        lowSquares += low * low;
        highSquares += high * high;
    };
    const std::size_t whole = block.size() / kLanes * kLanes;
    for (std::size_t at = 0; at < whole; at += kLanes) {
        add(&block[at]);
    }
    // Copies of the first value fill the last lanes, and change nothing but the count of zeros.
    std::array<float, kLanes> rest{};
    rest.fill(first);
    std::ranges::copy(block.subspan(whole), rest.begin());
    add(rest.data());

    Statistics found{.finiteCount = std::ssize(block),
                     .zeroCount =
                         first == 0 ? std::ssize(block) - static_cast<std::int64_t>(whole + kLanes) : 0};
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
        found.min = std::min<double>(found.min, least[lane]);
        found.max = std::max<double>(found.max, most[lane]);
        found.zeroCount += zeros[lane];
    }
    const auto total = [](const FourDoubles& low, const FourDoubles& high) {
        const FourDoubles both = low + high;
        return both[0] + both[1] + both[2] + both[3];
    };
    const double shifted = total(lowSum, highSum);
    const auto count = static_cast<double>(block.size());
    found.sum = shifted + (count * first);
    found.squaredDeviations = std::max(0.0, total(lowSquares, highSquares) - (shifted * shifted / count));
    found.absMax = std::max(std::abs(found.min), std::abs(found.max));
    return found;
}

template <class Number>
Statistics skippingNonFinite(std::span<const Number> block, std::int64_t first) {
    std::array<Number, kBlockValues> finite;
    std::size_t kept = 0;
    Statistics found;
    for (std::int64_t index = 0; index < std::ssize(block); ++index) {
        if (std::isfinite(block[index])) {
            finite[kept++] = block[index];
        } else if (std::isnan(block[index])) {
            found.firstNanAt = found.nanCount++ == 0 ? first + index : found.firstNanAt;
        } else {
            found.firstInfAt = found.infCount++ == 0 ? first + index : found.firstInfAt;
        }
    }
    if (kept > 0) {
        found.merge(assumingFinite(std::span<const Number>(finite.data(), kept)));
    }
    return found;
}

template <class Number>
void addBlocks(Statistics& total, std::span<const Number> values, std::int64_t first) {
    for (std::size_t at = 0; at < values.size(); at += kBlockValues, first += kBlockValues) {
        const auto block = values.subspan(at, std::min(kBlockValues, values.size() - at));
        Statistics found = assumingFinite(block);
        if (!std::isfinite(found.sum)) {
            found = skippingNonFinite(block, first);
        }
        const auto positionOfValue = [&](double value) {
            return first + (std::ranges::find(block, static_cast<Number>(value)) - block.begin());
        };
        found.minAt = found.min < total.min ? positionOfValue(found.min) : -1;
        found.maxAt = found.max > total.max ? positionOfValue(found.max) : -1;
        total.merge(found);
    }
}

} // namespace

double Statistics::mean() const {
    return finiteCount > 0 ? sum / static_cast<double>(finiteCount) : NAN;
}

double Statistics::deviation() const {
    return finiteCount > 1 ? std::sqrt(squaredDeviations / static_cast<double>(finiteCount - 1)) : NAN;
}

double Statistics::rootMeanSquare() const {
    return finiteCount > 0
               ? std::hypot(mean(), std::sqrt(squaredDeviations / static_cast<double>(finiteCount)))
               : NAN;
}

LOUPE_VECTORISED void addFloats(Statistics& total, std::span<const float> values, std::int64_t first) {
    addBlocks(total, values, first);
}

LOUPE_VECTORISED void addDoubles(Statistics& total, std::span<const double> values, std::int64_t first) {
    addBlocks(total, values, first);
}

void Statistics::add(std::span<const float> values, std::int64_t first) {
    addFloats(*this, values, first);
}

void Statistics::add(std::span<const double> values, std::int64_t first) {
    addDoubles(*this, values, first);
}

void Statistics::addComplex(std::span<const double> numbers, std::int64_t first) {
    std::vector<double> realParts;
    for (std::size_t at = 0; at < numbers.size(); at += 2) {
        const double real = numbers[at];
        const double imaginary = numbers[at + 1];
        realParts.push_back(std::isfinite(imaginary) || std::isnan(real) ? real : imaginary);
        if (std::isfinite(realParts.back())) {
            imaginarySum += imaginary;
            absMax = std::max(absMax, std::hypot(real, imaginary));
            zeroCount -= real == 0 && imaginary != 0 ? 1 : 0;
        }
    }
    add(realParts, first);
}

void Statistics::merge(const Statistics& later) {
    squaredDeviations += later.squaredDeviations;
    if (finiteCount > 0 && later.finiteCount > 0 &&
        (min != later.max || max != later.min)) { // Chan's formula
        const auto [here, there] = std::pair<double, double>(finiteCount, later.finiteCount);
        const double gap = later.mean() - mean();
        squaredDeviations += gap * gap * (here * there / (here + there));
    }
    finiteCount += later.finiteCount;
    nanCount += later.nanCount;
    infCount += later.infCount;
    zeroCount += later.zeroCount;
    sum += later.sum;
    imaginarySum += later.imaginarySum;
    firstNanAt = firstNanAt < 0 ? later.firstNanAt : firstNanAt;
    firstInfAt = firstInfAt < 0 ? later.firstInfAt : firstInfAt;
    minAt = later.min < min ? later.minAt : minAt;
    maxAt = later.max > max ? later.maxAt : maxAt;
    min = std::min(min, later.min);
    max = std::max(max, later.max);
    absMax = std::max(absMax, later.absMax);
}

} // namespace loupe
