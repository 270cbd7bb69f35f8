#pragma once

#include "core/history/logs/curves.h"
#include "core/history/measuring.h"

namespace loupe {

/// One tensor through a run.
struct TensorCourse {
    std::string name;
    Shape shape;
    TensorRole role = TensorRole::Weight;
    std::string type;
    std::vector<TensorFigures> figures; ///< one for each checkpoint
};

struct RunFinding {
    std::string id;
    bool isError = false;
    std::optional<std::int64_t> step;
    std::string tensor; ///< empty if it is about the whole run
    std::string message;
};

struct History {
    Lineup lineup;
    std::shared_ptr<const Curves> curves;
    std::size_t measuredCount = 0; ///< how many of the checkpoints the courses have reached
    std::vector<TensorCourse> tensors;
    std::vector<RunFinding> findings; ///< errors first, and then by step
    std::vector<std::string> warnings;
    std::vector<std::string> assumptions;
    std::vector<Path> files; ///< all that was read

    /// Where each checkpoint lies on a curve. Empty if that is not known, as for checkpoints of epochs beside
    /// a log of steps.
    std::vector<double> marksOn(const Curve& curve) const;
};

/// `grown` is given the history whenever more of it is known: the curves first, and then each checkpoint.
History readHistory(const RunFiles& files, const std::string& filter, const Progress& progress = {},
                    const std::function<void(const History&)>& grown = {});

} // namespace loupe
