#pragma once

#include "core/jobs/history/history_job.h"
#include "tests/support/testing.h"

namespace loupe::test {

inline History historyOf(const std::vector<Path>& sources, const std::string& filter = "") {
    return *run(HistoryRequest{{sources.begin(), sources.end()}, filter}, {}).history;
}

inline Path copyOfRun(const Scratch& scratch, const Path& name, const Path& as = "run") {
    std::filesystem::create_directories((scratch / as).parent_path());
    std::filesystem::copy(fixture("runs") / name, scratch / as, std::filesystem::copy_options::recursive);
    return scratch / as;
}

inline std::vector<std::int64_t> stepsIn(const History& history) {
    std::vector<std::int64_t> steps;
    std::ranges::transform(history.lineup.checkpoints, std::back_inserter(steps), &RunCheckpoint::step);
    return steps;
}

/// "jump 40 3.weight", for each.
inline QStringList findingsOf(const History& history) {
    QStringList all;
    for (const RunFinding& finding : history.findings) {
        all << qt(fmt::format("{} {} {}", finding.id, finding.step.value_or(-1), finding.tensor)).trimmed();
    }
    return all;
}

} // namespace loupe::test
