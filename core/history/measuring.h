#pragma once

#include "core/base/name_filter.h"
#include "core/checkpoint/optimizer/slot_names.h"
#include "core/checkpoint/roles.h"
#include "core/history/lineup.h"

namespace loupe {

/// One tensor at one checkpoint. A figure that is not known is NaN.
struct TensorFigures {
    double norm = NAN;
    double distance = NAN; ///< from the checkpoint before
    double change = NAN;   ///< that, over the norm before
    double gradientRms = NAN;
    bool hasNan = false;
    bool hasInfinity = false;
    bool hasBrokenOptimizer = false; ///< Adam's state for it is not finite
};

struct MeasuredTensor {
    std::string name;
    Shape shape;
    TensorRole role = TensorRole::Weight;
    std::string type;
    TensorFigures figures;
};

struct MeasuredStep {
    std::vector<MeasuredTensor> tensors;
    std::vector<std::string> brokenSlots; ///< those of the optimizer that have no name, and are not finite
    std::int64_t unnamedSlots = 0;
    std::string optimizerFault; ///< why its file could not be read to the end
};

/// Measures a run's checkpoints in turn. It keeps two of them open, and reads a part of a tensor at a time.
class StepMeter {
public:
    StepMeter(const std::vector<RunCheckpoint>& checkpoints, std::string filter)
        : m_checkpoints(checkpoints), m_pattern(std::move(filter)), m_filter(m_pattern) {}

    /// `previous` may be null. Throws if one of the two cannot be read.
    MeasuredStep measure(const RunCheckpoint& checkpoint, const RunCheckpoint* previous,
                         const Progress& progress);

    std::int64_t slotsNamedByOrder() const;

private:
    MeasuredStep measureAnew(const RunCheckpoint& checkpoint, const RunCheckpoint* previous,
                             const std::vector<std::string>& slotNames, const Progress& progress);
    void addGradients(const RunCheckpoint& checkpoint, const std::vector<std::string>& slotNames,
                      MeasuredStep& step, const Progress& progress);
    const SlotNames& slotNamesFor(const RunCheckpoint& checkpoint);
    std::shared_ptr<const Checkpoint> opened(const Path& save);

    const std::vector<RunCheckpoint>& m_checkpoints;
    std::string m_pattern;
    NameFilter m_filter;
    std::map<std::uint64_t, SlotNames> m_slotNames; ///< by the optimizer's layout
    std::deque<std::pair<Path, std::shared_ptr<const Checkpoint>>> m_recent;
};

} // namespace loupe
