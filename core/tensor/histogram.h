#pragma once

#include "core/base/progress.h"
#include "core/tensor/statistics.h"
#include "core/tensor/stored_tensor.h"

namespace loupe {

/// Exact counts of a tensor's finite values in equal bins. Far outliers are counted apart, so that they do
/// not squeeze the rest into one bin.
struct Histogram {
    double low = 0;
    double high = 0;
    std::vector<std::int64_t> counts; ///< empty if no value is finite
    std::int64_t below = 0;
    std::int64_t above = 0;

    double binWidth() const {
        return high / static_cast<double>(counts.size()) - low / static_cast<double>(counts.size());
    }
    void merge(const Histogram& other);
};

Histogram histogramOf(const StoredTensor& tensor, const Statistics& statistics,
                      const Progress& progress = {});

} // namespace loupe
