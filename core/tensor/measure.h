#pragma once

#include "core/base/progress.h"
#include "core/tensor/statistics.h"
#include "core/tensor/walk.h"

#include <array>

namespace loupe {

/// The largest magnitude at each index of the first two axes. Both are empty for fewer axes.
using ChannelPeaks = std::array<std::vector<float>, 2>;

struct Measurement {
    std::optional<Statistics> statistics; ///< nothing if the values cannot be read
    ChannelPeaks peaks;
    std::string wrongChecksum; ///< the error, where that is why they cannot
};

/// Streams every tensor once. `measured` is called once for each, as it is done, from one thread at a time.
/// With `forChecks` it finds the peaks too, and goes on after a wrong checksum.
void measureTensors(const std::vector<NamedTensor>& tensors, bool forChecks, const Progress& progress,
                    const std::function<void(std::size_t, const Measurement&)>& measured);

/// Throws if the values cannot be read.
Statistics statisticsOf(const SharedTensor& tensor, const Progress& progress = {});

} // namespace loupe
