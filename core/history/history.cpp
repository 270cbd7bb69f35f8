#include "core/history/history.h"

#include "core/base/lists.h"
#include "core/history/findings.h"
#include "core/history/history_cache.h"
#include "core/history/logs/run_logs.h"
#include "core/history/steps.h"

#include <set>
#include <unordered_map>

namespace loupe {
namespace {

bool hasOwnRate(const Lineup& lineup, std::size_t group) {
    return std::ranges::any_of(lineup.checkpoints, [&](const RunCheckpoint& checkpoint) {
        const std::vector<double>& rates = checkpoint.facts.learningRates;
        return group < rates.size() && rates[group] != rates.front();
    });
}

/// Those that no log has under the same name.
void addCheckpointNumbers(const Lineup& lineup, Curves& curves) {
    static const NameFilter kRate(R"((?i)(^|[/_-])(lr|learning_rate)($|[/_-]))");
    const bool hasRate =
        std::ranges::any_of(curves, [](const auto& named) { return kRate.matches(named.first); });
    Curves own;
    for (const RunCheckpoint& checkpoint : lineup.checkpoints) {
        std::map<std::string, double> numbers = checkpoint.facts.numbers;
        numbers.erase(lineup.stepKey);
        std::erase_if(numbers, [](const auto& named) {
            return named.first.ends_with("version") || named.first == "save_counter";
        });
        const std::vector<double>& rates = checkpoint.facts.learningRates;
        for (std::size_t group = 0; !hasRate && group < rates.size(); ++group) {
            if (!std::isnan(rates[group]) && (group == 0 || hasOwnRate(lineup, group))) {
                numbers.emplace(group == 0 ? "lr" : fmt::format("lr/group {}", group), rates[group]);
            }
        }
        for (const auto& [name, number] : numbers) {
            own[name].isOfCheckpoints = true;
            own[name].add(static_cast<double>(checkpoint.step), number);
        }
    }
    curves.merge(own);
}

class HistoryReader {
public:
    HistoryReader(History& history, const std::string& filter, const Progress& progress)
        : m_history(history), m_meter(history.lineup.checkpoints, filter), m_progress(progress) {}

    void measureNext() {
        auto& checkpoints = m_history.lineup.checkpoints;
        const std::size_t place = m_history.measuredCount++;
        RunCheckpoint& checkpoint = checkpoints[place];
        if (!checkpoint.fault.empty()) {
            return;
        }
        constexpr std::uint64_t kParts = 1000;
        const std::string activity = "Reading " + checkpoint.path.filename().string();
        const Progress ofCheckpoint({}, [&](const Progress::Step& step) {
            const auto share =
                static_cast<double>(step.done) / static_cast<double>(std::max<std::uint64_t>(step.total, 1));
            m_done = std::max(m_done, place * kParts + static_cast<std::uint64_t>(share * kParts));
            m_progress.report(activity, m_done, checkpoints.size() * kParts);
        });
        ofCheckpoint.report(activity);
        try {
            take(measure(checkpoint, ofCheckpoint), place);
            m_previous = &checkpoint;
        } catch (const Error& error) {
            checkpoint.fault = error.cause();
        }
    }

    void addWarnings() const {
        if (const std::int64_t count = m_meter.slotsNamedByOrder(); count > 0) {
            m_history.assumptions.push_back(fmt::format("For the gradients of {}, the optimizer is taken to "
                                                        "list its parameters in the model's order.",
                                                        formatCount(count, "tensor")));
        }
        if (m_unnamedSlots > 0) {
            m_history.warnings.push_back(fmt::format("The optimizer numbers its state, and for {} neither "
                                                     "shape, order nor movement tells the parameter, "
                                                     "so their gradients are not given. An optimizer that is "
                                                     "made from named_parameters() saves the names.",
                                                     formatCount(m_unnamedSlots, "entry", "entries")));
        }
    }

private:
    /// The one before may have been removed since, as by save_total_limit.
    MeasuredStep measure(const RunCheckpoint& checkpoint, const Progress& progress) {
        try {
            return m_meter.measure(checkpoint, m_previous, progress);
        } catch (const Error&) {
            if (m_previous == nullptr) {
                throw;
            }
            return m_meter.measure(checkpoint, nullptr, progress);
        }
    }

    void take(const MeasuredStep& step, std::size_t place) {
        const RunCheckpoint& checkpoint = m_history.lineup.checkpoints[place];
        for (const MeasuredTensor& tensor : step.tensors) {
            const auto [row, isNew] =
                m_rows.try_emplace(withoutWrappers(tensor.name), m_history.tensors.size());
            if (isNew) {
                m_history.tensors.push_back(
                    {tensor.name, tensor.shape, tensor.role, tensor.type,
                     std::vector<TensorFigures>(m_history.lineup.checkpoints.size())});
            }
            m_history.tensors[row->second].figures[place] = tensor.figures;
        }
        if (!std::exchange(m_hadBrokenSlots, !step.brokenSlots.empty())) {
            for (const std::string& slot : step.brokenSlots) {
                m_history.findings.push_back(
                    {"nan", true, checkpoint.step, slot,
                     "The optimizer's state is not finite, so a run resumed from here breaks at once."});
            }
        }
        if (!step.optimizerFault.empty()) {
            m_history.lineup.setAside.push_back(
                {checkpoint.optimizer, SetAside::Why::Unreadable, step.optimizerFault});
        }
        m_unnamedSlots = std::max(m_unnamedSlots, step.unnamedSlots);
    }

    History& m_history;
    StepMeter m_meter;
    const Progress& m_progress;
    const RunCheckpoint* m_previous = nullptr;
    std::unordered_map<std::string, std::size_t> m_rows;
    std::int64_t m_unnamedSlots = 0;
    bool m_hadBrokenSlots = false;
    std::uint64_t m_done = 0;
};

void addFilesAndWarnings(const RunFiles& files, History& history) {
    for (const SavedFile& save : files.saves) {
        history.files.push_back(save.path);
    }
    for (const auto* logs : {&files.eventFiles, &files.tables, &files.trainerStates}) {
        append(history.files, *logs);
    }
    append(history.warnings, history.lineup.warnings);
    std::set<std::string> said;
    for (const RunCheckpoint& checkpoint : history.lineup.checkpoints) {
        std::ranges::copy_if(checkpoint.facts.warnings, std::back_inserter(history.warnings),
                             [&](const std::string& warning) { return said.insert(warning).second; });
    }
}

} // namespace

std::vector<double> History::marksOn(const Curve& curve) const {
    std::vector<double> marks;
    for (const RunCheckpoint& checkpoint : lineup.checkpoints) {
        const auto step = static_cast<double>(checkpoint.step);
        const bool isLoggedByEpoch =
            curve.steps.back() <= 2.0 * static_cast<double>(lineup.checkpoints.back().step) + 2;
        if (!curve.isOfCheckpoints && checkpoint.facts.loggedStep > 0) {
            marks.push_back(checkpoint.facts.loggedStep);
        } else if (curve.isOfCheckpoints || lineup.unit == "step") {
            marks.push_back(step);
        } else if (lineup.unit == "epoch" && isLoggedByEpoch) {
            marks.push_back(isOfKeras(checkpoint.path) ? step - 1 : step);
        } else {
            return {};
        }
    }
    return marks;
}

History readHistory(const RunFiles& files, const std::string& filter, const Progress& progress,
                    const std::function<void(const History&)>& grown) {
    const auto tell = [&](const History& history) {
        if (grown) {
            grown(history);
        }
    };
    RunLogs logs = readRunLogs(files, progress);
    History history{.curves = std::make_shared<Curves>(logs.curves), .warnings = logs.warnings};
    tell(history);

    history.lineup = lineUp(files.saves, logs.starts, progress);
    addCheckpointNumbers(history.lineup, logs.curves);
    history.curves = std::make_shared<Curves>(std::move(logs.curves));
    addFilesAndWarnings(files, history);
    HistoryReader reader(history, filter, progress);
    while (history.measuredCount < history.lineup.checkpoints.size()) {
        tell(history);
        reader.measureNext();
    }
    reader.addWarnings();
    append(history.findings, findingsIn(history));
    std::ranges::stable_sort(history.findings, {}, [](const RunFinding& finding) {
        return std::pair(!finding.isError, finding.step.value_or(INT64_MAX));
    });
    pruneHistoryCache();
    return history;
}

} // namespace loupe
