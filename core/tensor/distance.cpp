#include "core/tensor/distance.h"

#include "core/base/vectorised.h"
#include "core/tensor/read_values.h"
#include "core/tensor/sweep.h"
#include "core/tensor/walk.h"

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

LOUPE_VECTORISED Distance finiteDistance(std::span<const double> a, std::span<const double> b) {
    double largest = 0;
    double differences = 0;
    double squaresA = 0;
    double squaresB = 0;
    double products = 0;
    const double* left = a.data();
    const double* right = b.data();
#pragma omp simd reduction(max : largest) reduction(+ : differences, squaresA, squaresB, products)
    for (std::size_t index = 0; index < a.size(); ++index) {
        const double gap = std::abs(right[index] - left[index]);
        largest = gap > largest ? gap : largest;
        differences += gap * gap;
        squaresA += left[index] * left[index];
        squaresB += right[index] * right[index];
        products += left[index] * right[index];
    }
    return {0, largest, -1, differences, squaresA, squaresB, products};
}

/// Counts the non-finite changes, and sets every place that is not finite on both sides to zero.
Distance takeOutNonFinite(std::span<double> a, std::span<double> b) {
    Distance found;
    for (std::int64_t index = 0; index < std::ssize(a); ++index) {
        if (!std::isfinite(a[index]) || !std::isfinite(b[index])) {
            const bool same = a[index] == b[index] || (std::isnan(a[index]) && std::isnan(b[index]));
            found.largestAt = !same && found.nonFiniteChanges++ == 0 ? index : found.largestAt;
            a[index] = b[index] = 0;
        }
    }
    return found;
}

class DistanceMeter {
public:
    explicit DistanceMeter(const TensorPair& pair)
        : m_pair(pair),
          m_parts(std::max(numbersPerElement(pair.a->dtype), numbersPerElement(pair.b->dtype))) {}

    void add(const Box& box) {
        const std::span<double> a = read(m_readerA, *m_pair.a, box);
        const std::span<double> b = read(m_readerB, *m_pair.b, box);
        Distance found = finiteDistance(a, b);
        if (!std::isfinite(found.differenceSquares)) {
            found = takeOutNonFinite(a, b);
            found.merge(finiteDistance(a, b));
        }
        for (std::int64_t index = 0; found.largestAt < 0 && found.largest > m_distance.largest; ++index) {
            found.largestAt = std::abs(b[index] - a[index]) == found.largest ? index : -1;
        }
        if (found.largestAt >= 0) {
            found.largestAt = positionOf(box.start, m_pair.a->shape) + found.largestAt / m_parts;
        }
        // A double cannot tell neighbouring 64-bit integers apart.
        if (m_pair.a->dtype == m_pair.b->dtype && traits(m_pair.a->dtype).kind == DTypeKind::Integer &&
            m_readerA.bytes() != m_readerB.bytes()) {
            found.largest = std::max(found.largest, 1.0);
        }
        m_distance.merge(found);
    }

    Distance result() && { return m_distance; }

private:
    std::span<double> read(NumberReader<double>& reader, const StoredTensor& tensor, const Box& box) {
        const std::span<double> numbers = inTensor(m_pair.name, [&] { return reader.read(tensor, box); });
        if (numbersPerElement(tensor.dtype) == m_parts) {
            return numbers;
        }
        m_asComplex.assign(2 * numbers.size(), 0);
        for (std::size_t index = 0; index < numbers.size(); ++index) {
            m_asComplex[2 * index] = numbers[index];
        }
        return m_asComplex;
    }

    const TensorPair& m_pair;
    int m_parts;
    Distance m_distance;
    NumberReader<double> m_readerA;
    NumberReader<double> m_readerB;
    std::vector<double> m_asComplex;
};

} // namespace

double Distance::maxAbs() const {
    return nonFiniteChanges > 0 ? INFINITY : largest;
}

double Distance::relativeL2() const {
    if (nonFiniteChanges > 0) {
        return INFINITY;
    }
    return differenceSquares == 0 ? 0 : std::sqrt(differenceSquares / squaresA);
}

double Distance::cosine() const {
    return nonFiniteChanges > 0 ? NAN
                                : std::clamp(products / std::sqrt(squaresA) / std::sqrt(squaresB), -1.0, 1.0);
}

void Distance::merge(const Distance& later) {
    if (nonFiniteChanges == 0 && (later.nonFiniteChanges > 0 || later.largest > largest)) {
        largestAt = later.largestAt;
    }
    nonFiniteChanges += later.nonFiniteChanges;
    largest = std::max(largest, later.largest);
    differenceSquares += later.differenceSquares;
    squaresA += later.squaresA;
    squaresB += later.squaresB;
    products += later.products;
}

std::vector<Distance> distancesOf(const std::vector<TensorPair>& pairs, const Progress& progress) {
    std::vector<Chunks> chunks;
    for (const TensorPair& pair : pairs) {
        chunks.push_back(chunksOf(pair.b->isScattered() ? *pair.b : *pair.a));
    }
    std::vector<Distance> distances(pairs.size());
    sweep(
        chunks, progress, "Comparing the values",
        [&](std::size_t index) { return DistanceMeter(pairs[index]); },
        [&](std::size_t index, const Distance& whole) { distances[index] = whole; });
    return distances;
}

} // namespace loupe
