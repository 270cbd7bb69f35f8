#pragma once

#include "core/history/run_files.h"
#include "core/history/save_facts.h"

namespace loupe {

/// One checkpoint of a run.
struct RunCheckpoint {
    Path path;
    Path optimizer; ///< `path`, another file, or empty
    std::int64_t step = 0;
    SaveFacts facts;   ///< with the optimizer's
    std::string fault; ///< why its weights cannot be read, if they cannot
};

struct SetAside {
    enum class Why { LeftOut, BeingWritten, Unreadable };
    Path path;
    Why why = Why::LeftOut;
    std::string reason;
};

/// The checkpoints of one network, in the order of their steps. Every other save is set aside, with a reason.
struct Lineup {
    std::vector<RunCheckpoint> checkpoints;
    std::string unit = "step"; ///< what the steps count: "step", "epoch", or "save" where nothing tells
    std::string stepKey;       ///< the number that gave them, if one did
    std::vector<SetAside> setAside;
    std::vector<std::string> warnings;
};

/// The first step that each log has, by its file. It tells a resumed run from a new one.
using LogStarts = std::map<Path, double>;

/// Throws if the saves are of several runs.
Lineup lineUp(const std::vector<SavedFile>& saves, const LogStarts& logStarts, const Progress& progress);

} // namespace loupe
