#pragma once

#include "core/base/progress.h"
#include "core/tensor/stored_tensor.h"

namespace loupe {

/// How far a tensor B is from a tensor A. NaN equals NaN here, and an infinity equals itself.
struct Distance {
    std::int64_t nonFiniteChanges = 0; ///< places where they differ and one is not finite
    double largest = 0;
    std::int64_t largestAt = -1; ///< row-major; the first non-finite change, if there is one
    double differenceSquares = 0;
    double squaresA = 0;
    double squaresB = 0;
    double products = 0;

    /// These are not finite if there is a non-finite change.
    double maxAbs() const;
    /// ‖B − A‖ / ‖A‖
    double relativeL2() const;
    double cosine() const;

    void merge(const Distance& later);
};

struct TensorPair {
    std::string name;
    SharedTensor a;
    SharedTensor b;
};

/// The tensors of each pair have one shape, and can be read.
std::vector<Distance> distancesOf(const std::vector<TensorPair>& pairs, const Progress& progress);

} // namespace loupe
