#pragma once

#include "core/history/lineup.h"
#include "core/history/logs/curves.h"

namespace loupe {

struct RunLogs {
    Curves curves;
    LogStarts starts;
    std::vector<std::string> warnings;
};

/// Where two logs have one name, Trainer's state comes first, then tables, then event files. The files of a
/// run that was resumed are joined: each replaces what the earlier ones have from its first step on.
RunLogs readRunLogs(const RunFiles& files, const Progress& progress);

} // namespace loupe
