#include "core/history/resuming.h"

#include <numeric>

namespace loupe {
namespace {

using CheckpointsByFolder = std::map<Path, std::vector<const RunCheckpoint*>>;

/// A file that is alone in its folder counts for the folder above.
CheckpointsByFolder byFolder(const std::vector<RunCheckpoint>& checkpoints) {
    std::map<Path, int> counts;
    for (const RunCheckpoint& checkpoint : checkpoints) {
        ++counts[checkpoint.path.parent_path()];
    }
    CheckpointsByFolder folders;
    for (const RunCheckpoint& checkpoint : checkpoints) {
        const Path folder = checkpoint.path.parent_path();
        folders[counts[folder] == 1 && !isFolder(checkpoint.path) ? folder.parent_path() : folder].push_back(
            &checkpoint);
    }
    return folders;
}

/// NaN if there is no log below it.
double firstLoggedIn(const Path& branch, const LogStarts& logStarts) {
    double first = NAN;
    for (const auto& [file, step] : logStarts) {
        first = std::ranges::mismatch(branch, file).in1 == branch.end() ? std::fmin(first, step) : first;
    }
    return first;
}

/// One folder's part of a run.
struct RunPart {
    const std::vector<const RunCheckpoint*>* checkpoints;
    Path branch;     ///< where its path parts from the other's
    double logStart; ///< NaN if it has no log

    std::int64_t firstStep() const { return checkpoints->front()->step; }
};

void addAbandoned(RunPart earlier, RunPart later, std::set<Path>& abandoned) {
    const std::string names = fmt::format("{} and {}", inQuotes(earlier.branch.filename().string()),
                                          inQuotes(later.branch.filename().string()));
    const bool haveLogs = !std::isnan(earlier.logStart + later.logStart);
    if (haveLogs ? later.logStart < earlier.logStart : later.firstStep() < earlier.firstStep()) {
        std::swap(earlier, later);
    }
    const double resumedAt = haveLogs ? later.logStart + 1 : HUGE_VAL;
    const bool isResumed =
        haveLogs ? earlier.logStart < later.logStart && resumedAt >= static_cast<double>(earlier.firstStep())
                 : later.firstStep() > earlier.checkpoints->back()->step;
    if (!isResumed) {
        throw Error(fmt::format("it holds more than one run: {} cover the same steps", names),
                    "Name the folder of one of them.", earlier.branch.parent_path());
    }
    for (const RunCheckpoint* checkpoint : *earlier.checkpoints) {
        const double logged = std::fmin(static_cast<double>(checkpoint->step), checkpoint->facts.loggedStep);
        if ((logged >= resumedAt && checkpoint->step > earlier.firstStep()) ||
            checkpoint->step >= later.firstStep()) {
            abandoned.insert(checkpoint->path);
        }
    }
}

} // namespace

std::set<Path> abandonedOnResuming(const std::vector<RunCheckpoint>& checkpoints,
                                   const LogStarts& logStarts) {
    const CheckpointsByFolder folders = byFolder(checkpoints);
    const auto partOf = [&](const CheckpointsByFolder::value_type& folder, const Path::iterator& parting) {
        const Path branch = std::accumulate(folder.first.begin(), std::next(parting), Path(), std::divides());
        return RunPart{&folder.second, branch, firstLoggedIn(branch, logStarts)};
    };
    std::set<Path> abandoned;
    for (auto one = folders.begin(); one != folders.end(); ++one) {
        for (auto other = std::next(one); other != folders.end(); ++other) {
            const auto [inOne, inOther] = std::ranges::mismatch(one->first, other->first);
            if (inOne != one->first.end()) { // and not as "best" inside a run's folder
                addAbandoned(partOf(*one, inOne), partOf(*other, inOther), abandoned);
            }
        }
    }
    return abandoned;
}

} // namespace loupe
