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

Path upTo(const Path& path, Path::iterator last) {
    return std::accumulate(path.begin(), std::next(last), Path(), std::divides());
}

} // namespace

std::set<Path> abandonedOnResuming(const std::vector<RunCheckpoint>& checkpoints,
                                   const LogStarts& logStarts) {
    const CheckpointsByFolder folders = byFolder(checkpoints);
    std::set<Path> abandoned;
    for (auto one = folders.begin(); one != folders.end(); ++one) {
        for (auto other = std::next(one); other != folders.end(); ++other) {
            const auto [inOne, inOther] = std::ranges::mismatch(one->first, other->first);
            if (inOne == one->first.end()) { // as "best" inside a run's folder
                continue;
            }
            const double startOfOne = firstLoggedIn(upTo(one->first, inOne), logStarts);
            const double startOfOther = firstLoggedIn(upTo(other->first, inOther), logStarts);
            const bool haveLogs = !std::isnan(startOfOne + startOfOther);
            const bool isOneEarlier = haveLogs ? startOfOne < startOfOther
                                               : one->second.front()->step < other->second.front()->step;
            const auto& earlier = (isOneEarlier ? one : other)->second;
            const auto& later = (isOneEarlier ? other : one)->second;
            const double resumedAt = std::max(startOfOne, startOfOther) + 1;
            const bool isResumed = haveLogs ? startOfOne != startOfOther &&
                                                  resumedAt >= static_cast<double>(earlier.front()->step)
                                            : later.front()->step > earlier.back()->step;
            if (!isResumed) {
                throw Error(fmt::format("it holds more than one run: {} and {} cover the same steps",
                                        inQuotes(inOne->string()), inQuotes(inOther->string())),
                            "Name the folder of one of them.", upTo(one->first, inOne).parent_path());
            }
            for (const RunCheckpoint* checkpoint : earlier) {
                const double logged =
                    std::fmin(static_cast<double>(checkpoint->step), checkpoint->facts.loggedStep);
                if ((haveLogs && logged >= resumedAt && checkpoint != earlier.front()) ||
                    checkpoint->step >= later.front()->step) {
                    abandoned.insert(checkpoint->path);
                }
            }
        }
    }
    return abandoned;
}

} // namespace loupe
