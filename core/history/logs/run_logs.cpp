#include "core/history/logs/run_logs.h"

#include "core/base/lists.h"
#include "core/base/name_filter.h"

namespace loupe {
namespace {

/// A log's folder, where it is one of several streams, as "train" and "validation" are. Folders that are
/// named by a date or a version are the same stream, resumed.
Path streamOf(const Path& file) {
    static const NameFilter kRestart(
        R"(^(version_\d+|[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d.*|\d{4}-?\d\d-?\d\d.*|\d{9,}(\.\d+)?)$)");
    Path folder = file.parent_path();
    while (kRestart.matches(folder.filename().string())) {
        folder = folder.parent_path();
    }
    return folder;
}

/// Event files have the time of their start in their names.
std::int64_t startTimeOf(const Path& file) {
    const std::string name = file.filename();
    const auto parts = split(name, ".");
    const auto mark = std::ranges::find(parts, "tfevents");
    return parts.end() - mark > 1 ? parseInteger(mark[1]).value_or(0) : 0;
}

void continueWith(Log log, Curves& curves) {
    if (log.restartStep) {
        for (auto& [name, curve] : curves) {
            curve.dropFrom(*log.restartStep);
        }
    }
    for (auto& [name, later] : log.curves) {
        Curve& curve = curveNamed(curves, name);
        if (curve.steps.empty()) {
            curve = std::move(later);
        } else if (!later.steps.empty()) {
            curve.dropFrom(std::ranges::min(later.steps));
            append(curve.steps, later.steps);
            append(curve.values, later.values);
        }
    }
}

class LogJoiner {
public:
    explicit LogJoiner(const RunFiles& files) : m_files(files) {}

    /// Each checkpoint repeats the whole log, so the newest that can be read has it all.
    void addTrainerState() {
        using StepAndState = std::pair<std::optional<double>, Path>;
        std::vector<StepAndState> states;
        for (const Path& state : m_files.trainerStates) {
            states.emplace_back(trainerStepIn(state), state);
        }
        std::ranges::stable_sort(states, std::greater(), &StepAndState::first);
        for (const auto& [step, state] : states) {
            if (auto log = read(state, readTrainerState)) {
                m_logs.curves.merge(log->curves);
                return;
            }
        }
    }

    void addStreams(const std::vector<Path>& files, const std::function<Log(const Path&)>& reader) {
        std::map<Path, Curves> streams;
        for (const Path& file : files) {
            if (auto log = read(file, reader)) {
                noteStart(file, *log);
                continueWith(std::move(*log), streams[streamOf(file)]);
            }
        }
        std::map<std::string, int> uses;
        for (const auto& [folder, curves] : streams) {
            for (const auto& [name, curve] : curves) {
                ++uses[name];
            }
        }
        for (auto& [folder, curves] : streams) {
            for (auto& [name, curve] : curves) {
                const std::string prefix = uses[name] > 1 ? prefixOf(folder, streams) : "";
                m_logs.curves.try_emplace(prefix + name, std::move(curve));
            }
        }
    }

    RunLogs result() && {
        std::erase_if(m_logs.curves, [](const auto& named) {
            // Lightning logs a placeholder under this name.
            return named.second.steps.empty() ||
                   (named.first == "hp_metric" && named.second.values.back() == -1);
        });
        for (auto& [name, curve] : m_logs.curves) {
            curve.sortBySteps();
        }
        return std::move(m_logs);
    }

private:
    /// Its path below what all the streams share.
    static std::string prefixOf(const Path& folder, const std::map<Path, Curves>& streams) {
        const Path& first = streams.begin()->first;
        const auto shared =
            std::distance(first.begin(), std::ranges::mismatch(first, streams.rbegin()->first).in1);
        std::string prefix;
        for (auto part = std::next(folder.begin(), shared); part != folder.end(); ++part) {
            prefix += part->string();
            prefix += '/';
        }
        return prefix;
    }

    std::optional<Log> read(const Path& file, const std::function<Log(const Path&)>& reader) {
        try {
            Log log = blaming(file, [&] { return readSettled(file, reader); });
            for (const std::string& warning : log.warnings) {
                m_logs.warnings.push_back(fmt::format("{}: {}.", file.string(), warning));
            }
            return log;
        } catch (const Error& error) {
            if (std::ranges::count(m_files.namedLogs, file) > 0) {
                throw;
            }
            m_logs.warnings.push_back(fmt::format("{} is left out: {}.", file.string(), error.cause()));
            return std::nullopt;
        }
    }

    /// A running job may write to it during the first try.
    static Log readSettled(const Path& file, const std::function<Log(const Path&)>& reader) {
        const FileStamp before = stampOf(file);
        try {
            return reader(file);
        } catch (const Error&) {
            if (stampOf(file) == before) {
                throw;
            }
            return reader(file);
        }
    }

    void noteStart(const Path& file, const Log& log) {
        for (const auto& [name, curve] : log.curves) {
            if (name != "hp_metric" && !curve.steps.empty()) {
                double& start = m_logs.starts.try_emplace(file, HUGE_VAL).first->second;
                start = std::min(start, curve.steps.front());
            }
        }
    }

    const RunFiles& m_files;
    RunLogs m_logs;
};

} // namespace

RunLogs readRunLogs(const RunFiles& files, const Progress& progress) {
    progress.report("Reading the logs");
    LogJoiner joiner(files);
    joiner.addTrainerState();
    joiner.addStreams(files.tables, readMetricsTable);
    std::vector<Path> eventFiles = files.eventFiles;
    std::ranges::stable_sort(eventFiles, {}, startTimeOf);
    joiner.addStreams(eventFiles, [&](const Path& file) { return readEventFile(file, progress); });
    return std::move(joiner).result();
}

} // namespace loupe
