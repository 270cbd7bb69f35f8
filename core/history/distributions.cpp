#include "core/history/distributions.h"

#include "core/tensor/measure.h"

namespace loupe {

std::vector<StepHistogram> histogramsOverTime(const std::vector<RunCheckpoint>& checkpoints,
                                              const std::string& tensor, std::size_t most,
                                              const Progress& progress) {
    const std::size_t count = std::min(most, checkpoints.size());
    const Progress cancellable = progress.quiet();
    const std::string wanted = withoutWrappers(tensor);
    std::vector<StepHistogram> histograms;
    for (std::size_t number = 0; number < count; ++number) {
        progress.report("Counting the values", number, count);
        const RunCheckpoint& checkpoint =
            checkpoints[number * (checkpoints.size() - 1) / std::max<std::size_t>(count - 1, 1)];
        try {
            for (const auto& [name, stored] : weightsOfSave(openCheckpoint(checkpoint.path, cancellable))) {
                if (withoutWrappers(name) == wanted) {
                    histograms.push_back(
                        {checkpoint.step,
                         histogramOf(*stored, statisticsOf(stored, cancellable), cancellable)});
                }
            }
        } catch (const Error&) {
            continue; // the findings say so
        }
    }
    return histograms;
}

} // namespace loupe
