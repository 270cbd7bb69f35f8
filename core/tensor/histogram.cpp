#include "core/tensor/histogram.h"

#include "core/tensor/read_values.h"
#include "core/tensor/sweep.h"

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

constexpr std::int64_t kBins = 80;

/// Sorted finite values, from runs spread evenly over the tensor.
std::vector<double> sampleOf(const StoredTensor& tensor, const Progress& progress) {
    constexpr std::int64_t kRuns = 128;
    const Chunks runs(tensor.shape, 512);
    const std::int64_t taken = std::min(kRuns, runs.count());
    std::vector<double> sample;
    NumberReader<double> reader;
    for (std::int64_t run = 0; run < taken; ++run) {
        progress.throwIfCancelled();
        std::ranges::copy_if(reader.readReal(tensor, runs[run * runs.count() / taken]),
                             std::back_inserter(sample), [](double value) { return std::isfinite(value); });
    }
    std::ranges::sort(sample);
    return sample;
}

/// The whole range, but on each side no further from the bulk of the values than that bulk is wide.
std::pair<double, double> typicalRange(const std::vector<double>& sample, const Statistics& statistics) {
    const std::size_t tail = (sample.size() + 490) / 500;
    if (sample.empty() || sample[tail] == sample[sample.size() - 1 - tail]) {
        return {statistics.min, statistics.max};
    }
    const double low = sample[tail];
    const double high = sample[sample.size() - 1 - tail];
    const double width = high - low;
    return {statistics.min < low - width ? low - width / 2 : statistics.min,
            statistics.max > high + width ? high + width / 2 : statistics.max};
}

Histogram emptyBins(const StoredTensor& tensor, const Statistics& statistics, const Progress& progress) {
    const auto [low, high] = typicalRange(sampleOf(tensor, progress), statistics);
    const DTypeKind kind = traits(tensor.dtype).kind;
    if ((kind == DTypeKind::Integer || kind == DTypeKind::Bool) && statistics.absMax < 1e15) {
        // Each bin has the same number of whole numbers, or the bars would form a comb.
        const double values = std::ceil(high) - std::floor(low) + 1;
        const double width = std::ceil(values / kBins);
        const double bins = std::ceil(values / width);
        return {std::floor(low) - 0.5, std::floor(low) - 0.5 + bins * width,
                std::vector<std::int64_t>(static_cast<std::size_t>(bins))};
    }
    if (high - low < 1e-300) {
        const double margin = std::max(0.5, std::abs(low) * 1e-6);
        return {low - margin, high + margin, {0}};
    }
    return {low, high,
            std::vector<std::int64_t>(std::clamp<std::int64_t>(statistics.finiteCount / 4, 8, kBins))};
}

struct BinCounter {
    const StoredTensor& tensor;
    Histogram histogram;
    NumberReader<double> reader;

    void add(const Box& box) {
        const double perUnit = 1 / histogram.binWidth();
        const auto last = static_cast<double>(histogram.counts.size() - 1);
        for (const double value : reader.readReal(tensor, box)) {
            if (value >= histogram.low && value <= histogram.high) {
                ++histogram
                      .counts[static_cast<std::int64_t>(std::min(last, (value - histogram.low) * perUnit))];
            } else if (std::isfinite(value)) {
                ++(value < histogram.low ? histogram.below : histogram.above);
            }
        }
    }

    Histogram result() && { return std::move(histogram); }
};

} // namespace

void Histogram::merge(const Histogram& other) {
    std::ranges::transform(counts, other.counts, counts.begin(), std::plus());
    below += other.below;
    above += other.above;
}

Histogram histogramOf(const StoredTensor& tensor, const Statistics& statistics, const Progress& progress) {
    Histogram result;
    if (statistics.finiteCount > 0) {
        const Chunks chunks = chunksOf(tensor);
        const Histogram bins = emptyBins(tensor, statistics, progress);
        sweep(
            {chunks}, progress, "Counting the values", [&](std::size_t) { return BinCounter{tensor, bins}; },
            [&](std::size_t, Histogram counted) { result = std::move(counted); });
    }
    return result;
}

} // namespace loupe
