#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"

#include <map>
#include <optional>
#include <vector>

namespace loupe {

/// A logged number over time.
struct Curve {
    std::vector<double> steps;
    std::vector<double> values;
    bool isOfCheckpoints = false; ///< and not of a log

    void add(double step, double value) {
        steps.push_back(step);
        values.push_back(value);
    }
    /// For a run that went back to this step.
    void dropFrom(double step);
    void sortBySteps();
};

using Curves = std::map<std::string, Curve, std::less<>>;

struct Log {
    Curves curves;
    /// Where the writer said that the run went back to.
    std::optional<double> restartStep;
    std::vector<std::string> warnings;
};

inline constexpr std::size_t kMostCurves = 100'000;
/// Throws past that limit.
Curve& curveNamed(Curves& curves, std::string_view name);

/// TensorBoard's. A last record that is cut off is normal while training runs.
Log readEventFile(const Path& path, const Progress& progress);
/// Trainer's trainer_state.json.
Log readTrainerState(const Path& path);
/// Its global step, without reading its log. Nothing if there is no such file.
std::optional<double> trainerStepIn(const Path& state);
/// A table with a column of steps or epochs, as Lightning, timm, Keras and Ultralytics write.
Log readMetricsTable(const Path& path);

} // namespace loupe
