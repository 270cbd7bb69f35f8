#pragma once

#include "core/history/lineup.h"
#include "core/tensor/histogram.h"

namespace loupe {

struct StepHistogram {
    std::int64_t step = 0;
    Histogram histogram;
};

/// One tensor's histograms at up to `most` of the checkpoints, evenly spread and with the first and the last.
/// Those that lack it or cannot be read are passed over.
std::vector<StepHistogram> histogramsOverTime(const std::vector<RunCheckpoint>& checkpoints,
                                              const std::string& tensor, std::size_t most,
                                              const Progress& progress = {});

} // namespace loupe
