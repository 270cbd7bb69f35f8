#include "core/history/lineup.h"

#include "core/base/parallel.h"
#include "core/checkpoint/roles.h"
#include "core/history/resuming.h"
#include "core/history/steps.h"

#include <set>

namespace loupe {
namespace {

using Checkpoints = std::vector<RunCheckpoint>;

Checkpoints openSaves(const std::vector<SavedFile>& saves, const Progress& progress) {
    Checkpoints opened(saves.size());
    Tally tally(progress, "Opening the checkpoints", saves.size());
    parallelFor(saves.size(), [&](std::size_t place) {
        RunCheckpoint& checkpoint = opened[place];
        checkpoint.path = saves[place].path;
        try {
            checkpoint.facts = factsOf(checkpoint.path);
            checkpoint.optimizer = checkpoint.facts.optimizerLayout == 0 ? Path() : checkpoint.path;
        } catch (const Error& error) {
            checkpoint.fault = error.cause();
        }
        tally.add(1);
    });
    return opened;
}

bool isOptimizerAlone(const RunCheckpoint& save) {
    return save.fault.empty() ? save.facts.layers.empty() && !save.optimizer.empty()
                              : save.path.filename().string().starts_with("optim");
}

/// The checkpoint that is its folder, that has its numbers, or that is alone with it.
RunCheckpoint* ownerOfOptimizer(const Path& optimizer, Checkpoints& checkpoints) {
    std::vector<RunCheckpoint*> neighbours;
    for (RunCheckpoint& checkpoint : checkpoints) {
        if (checkpoint.path == optimizer.parent_path()) {
            return &checkpoint;
        }
        if (checkpoint.path.parent_path() == optimizer.parent_path() && checkpoint.optimizer.empty()) {
            neighbours.push_back(&checkpoint);
        }
    }
    const auto numbers = numbersInName(optimizer);
    if (neighbours.size() > 1) {
        std::erase_if(neighbours, [&](const RunCheckpoint* other) {
            return numbersInName(other->path) != numbers || isSecondCopy(other->path.filename().string());
        });
    }
    return neighbours.size() == 1 ? neighbours.front() : nullptr;
}

/// A writer that was killed leaves the same as one that is at work, so only time tells them apart.
bool mayBeUnfinished(const Path& save) {
    constexpr double kLongestPause = 600;
    return secondsSinceWritten(save) < kLongestPause;
}

class LineupMaker {
public:
    LineupMaker(const std::vector<SavedFile>& saves, Checkpoints opened) : m_checkpoints(std::move(opened)) {
        for (const SavedFile& save : saves) {
            if (save.isNamed) {
                m_named.insert(save.path);
            }
        }
    }

    Lineup make(const LogStarts& logStarts) && {
        joinOptimizers();
        leaveOut([](const RunCheckpoint& one) { return one.fault.empty() && one.facts.layers.empty(); },
                 "it holds no weights");
        keepOneNetwork();
        if (const auto steps = stepsOf(m_checkpoints)) {
            takeSteps(*steps);
            const std::set<Path> abandoned =
                abandonedOnResuming(m_checkpoints, m_lineup.unit == "step" ? logStarts : LogStarts());
            leaveOut([&](const RunCheckpoint& one) { return abandoned.contains(one.path); },
                     "the run was resumed from before it");
            keepOneForEachStep();
        } else {
            countSaves();
        }
        setAsideUnfinished();
        m_lineup.checkpoints = std::move(m_checkpoints);
        return std::move(m_lineup);
    }

private:
    bool isNamed(const RunCheckpoint& checkpoint) const { return m_named.contains(checkpoint.path); }

    void setAside(const RunCheckpoint& save, const std::string& reason) {
        using enum SetAside::Why;
        if (save.fault.empty()) {
            m_lineup.setAside.push_back({save.path, LeftOut, reason});
        } else {
            m_lineup.setAside.push_back(
                {save.path, mayBeUnfinished(save.path) ? BeingWritten : Unreadable, save.fault});
        }
    }

    void leaveOut(const std::function<bool(const RunCheckpoint&)>& isOut, const std::string& reason) {
        std::erase_if(m_checkpoints, [&](const RunCheckpoint& checkpoint) {
            if (!isOut(checkpoint)) {
                return false;
            }
            if (isNamed(checkpoint) && checkpoint.fault.empty()) {
                throw Error(reason, "Name only checkpoints of one run.", checkpoint.path);
            }
            setAside(checkpoint, reason);
            return true;
        });
    }

    void joinOptimizers() {
        Checkpoints optimizers;
        std::ranges::copy_if(m_checkpoints, std::back_inserter(optimizers), isOptimizerAlone);
        std::erase_if(m_checkpoints, isOptimizerAlone);
        for (const RunCheckpoint& optimizer : optimizers) {
            RunCheckpoint* owner = ownerOfOptimizer(optimizer.path, m_checkpoints);
            if (owner != nullptr && !optimizer.fault.empty()) {
                m_brokenOptimizers.emplace(owner->path, optimizer);
            } else if (owner == nullptr) {
                setAside(optimizer, "it is an optimizer, and no checkpoint has its number");
            } else {
                owner->optimizer = optimizer.path;
                owner->facts.optimizerLayout = optimizer.facts.optimizerLayout;
                owner->facts.optimizerSteps = optimizer.facts.optimizerSteps;
                owner->facts.learningRates = optimizer.facts.learningRates;
                owner->facts.numbers.insert(optimizer.facts.numbers.begin(), optimizer.facts.numbers.end());
            }
        }
    }

    /// The network that most saves are of. A run may add or resize a few layers on its way.
    void keepOneNetwork() {
        std::map<std::vector<std::uint64_t>, int> counts;
        for (const RunCheckpoint& checkpoint : m_checkpoints) {
            counts[checkpoint.facts.layers] += checkpoint.fault.empty() ? 1 : 0;
        }
        const auto commonest = std::ranges::max_element(
            counts, {}, [](const auto& counted) { return std::pair(counted.second, counted.first.size()); });
        leaveOut(
            [&](const RunCheckpoint& checkpoint) {
                std::vector<std::uint64_t> shared;
                std::ranges::set_intersection(checkpoint.facts.layers, commonest->first,
                                              std::back_inserter(shared));
                return checkpoint.fault.empty() &&
                       2 * shared.size() <
                           std::min(checkpoint.facts.layers.size(), commonest->first.size()) + 1;
            },
            "it is of another network");
    }

    void takeSteps(const Steps& steps) {
        m_lineup.unit = steps.unit;
        m_lineup.stepKey = steps.key;
        std::set<Path> stepless;
        for (std::size_t place = 0; place < m_checkpoints.size(); ++place) {
            m_checkpoints[place].step = steps.ofEach[place].value_or(0);
            if (!steps.ofEach[place]) {
                stepless.insert(m_checkpoints[place].path);
            }
        }
        const auto isStepless = [&](const RunCheckpoint& one) { return stepless.contains(one.path); };
        if (std::ranges::any_of(m_checkpoints,
                                [&](const RunCheckpoint& one) {
                                    return isStepless(one) && isNamed(one) && one.fault.empty();
                                }) &&
            m_checkpoints.size() - stepless.size() < 2) {
            countSaves();
            return;
        }
        m_named.clear(); // as when a shell's * takes in "best.pt"
        leaveOut(isStepless, fmt::format("neither it nor its name tells its {}", steps.unit));
        std::ranges::stable_sort(m_checkpoints, {}, &RunCheckpoint::step);
    }

    void countSaves() {
        const bool areAllNamed =
            std::ranges::all_of(m_checkpoints, std::bind_front(&LineupMaker::isNamed, this));
        if (!areAllNamed) {
            std::ranges::stable_sort(m_checkpoints, {},
                                     [](const RunCheckpoint& one) { return stampOf(one.path).modified; });
        }
        for (std::int64_t number = 0; RunCheckpoint & checkpoint : m_checkpoints) {
            checkpoint.step = ++number;
        }
        m_lineup.unit = "save";
        m_lineup.stepKey.clear();
        if (m_checkpoints.size() > 1) {
            m_lineup.warnings.push_back(fmt::format("The checkpoints do not tell their steps, so they are "
                                                    "numbered in the order in which they were {}.",
                                                    areAllNamed ? "given" : "written"));
        }
    }

    void keepOneForEachStep() {
        const std::string pattern = commonestPattern(m_checkpoints);
        std::ranges::stable_sort(m_checkpoints, {}, [&](const RunCheckpoint& one) {
            return std::tuple(one.step, !one.fault.empty(), namePatternOf(one.path) != pattern,
                              one.optimizer.empty());
        });
        Checkpoints kept;
        for (RunCheckpoint& checkpoint : m_checkpoints) {
            if (!kept.empty() && kept.back().step == checkpoint.step) {
                setAside(checkpoint, fmt::format("it is of the same {} as {}", m_lineup.unit,
                                                 inQuotes(kept.back().path.filename().string())));
            } else if (isSecondCopy(checkpoint.path.filename().string()) && !isSecondCopy(pattern)) {
                setAside(checkpoint, "it is an average of the weights");
            } else {
                kept.push_back(std::move(checkpoint));
            }
        }
        m_checkpoints = std::move(kept);
    }

    /// Only the last can still be being written.
    void setAsideUnfinished() {
        using enum SetAside::Why;
        if (!m_checkpoints.empty()) {
            const RunCheckpoint& last = m_checkpoints.back();
            const auto broken = m_brokenOptimizers.find(last.path);
            const bool hasBroken = broken != m_brokenOptimizers.end();
            if ((!last.fault.empty() || hasBroken) &&
                mayBeUnfinished(hasBroken ? broken->second.path : last.path)) {
                m_lineup.setAside.push_back(
                    {last.path, BeingWritten, hasBroken ? broken->second.fault : last.fault});
                m_brokenOptimizers.erase(last.path);
                m_checkpoints.pop_back();
            }
        }
        for (const auto& [owner, optimizer] : m_brokenOptimizers) {
            m_lineup.setAside.push_back({optimizer.path, Unreadable, optimizer.fault});
        }
    }

    Checkpoints m_checkpoints;
    std::set<Path> m_named;
    std::map<Path, RunCheckpoint> m_brokenOptimizers; ///< by their checkpoints
    Lineup m_lineup;
};

} // namespace

Lineup lineUp(const std::vector<SavedFile>& saves, const LogStarts& logStarts, const Progress& progress) {
    return LineupMaker(saves, openSaves(saves, progress)).make(logStarts);
}

} // namespace loupe
