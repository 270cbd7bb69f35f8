#include "core/jobs/history/history_job.h"

#include "core/base/lists.h"

namespace loupe {
namespace {

void bindHistoryOptions(HistoryRequest& request, OptionTable& table) {
    table.texts("RUN", request.sources, "", "A run's folder, or its checkpoints and logs").required();
    table.text("--filter", request.filter, "REGEX", "Only the tensors whose names match");
    table.flag("--check", request.check, "Exit with 1 if a finding is an error, such as NaN");
    table.text("-o,--output", request.output, "OUT.html|.csv", "A report, or every figure as a table");
}

RunFiles filesOfRun(const HistoryRequest& request, const Progress& progress) {
    return findRunFiles({request.sources.begin(), request.sources.end()}, progress);
}

void refuseEmptyHistory(const HistoryRequest& request, const History& history) {
    const Lineup& lineup = history.lineup;
    const bool hasReadable =
        std::ranges::any_of(lineup.checkpoints, [](const RunCheckpoint& one) { return one.fault.empty(); });
    if (hasReadable && history.tensors.empty() && !request.filter.empty()) {
        throw Error("no tensor's name matches " + inQuotes(request.filter),
                    "Leave it out to see their names.", "--filter");
    }
    if (hasReadable || !history.curves->empty()) {
        return;
    }
    if (!lineup.checkpoints.empty()) {
        throw Error(lineup.checkpoints.front().fault, "None of the run's checkpoints can be read.",
                    lineup.checkpoints.front().path);
    }
    if (!lineup.setAside.empty()) {
        throw Error(lineup.setAside.front().reason, "The run has no checkpoint that can be read.",
                    lineup.setAside.front().path)
            .ofKind(lineup.setAside.front().why == SetAside::Why::BeingWritten ? Error::Kind::Unfinished
                                                                               : Error::Kind::Other);
    }
    throw Error("it holds neither checkpoints nor logged numbers",
                history.warnings.empty()
                    ? "Name the folder that the run saves to, such as Trainer's output_dir."
                    : history.warnings.front(),
                request.sources.front());
}

/// Trainer logs "loss" and "eval_loss" to TensorBoard too, as "train/loss" and "eval/loss".
bool isRepeatOfTrainerState(const std::string& name, const Curves& curves) {
    if (!name.starts_with("train/") && !name.starts_with("eval/")) {
        return false;
    }
    const auto stated = curves.find(name.starts_with("train/") ? name.substr(6) : "eval_" + name.substr(5));
    return stated != curves.end() &&
           std::ranges::equal(stated->second.values, curves.at(name).values, [](double a, double b) {
               return static_cast<float>(a) == static_cast<float>(b);
           });
}

/// Whole where it is whole, as nearly all steps are.
JsonLine stepAsJson(double step) {
    constexpr double kLargest = 1e15;
    return step == std::floor(step) && std::abs(step) < kLargest ? JsonLine(static_cast<std::int64_t>(step))
                                                                 : JsonLine(step);
}

JsonLine courseAsJson(const TensorCourse& course) {
    JsonLine object{{"name", course.name}};
    for (const auto& [key, figure] :
         {std::pair("norm", &TensorFigures::norm), std::pair("change", &TensorFigures::change),
          std::pair("gradient_rms", &TensorFigures::gradientRms)}) {
        JsonLine& list = object[key] = JsonLine::array();
        for (const TensorFigures& figures : course.figures) {
            list.push_back(figures.*figure);
        }
    }
    return object;
}

} // namespace

const Subcommand<HistoryRequest> kHistory{"history", "Follow a training run through its checkpoints and logs",
                                          bindHistoryOptions};

HistoryResult run(const HistoryRequest& request, const Progress& progress,
                  const std::function<void(const History&)>& grown) {
    blaming("--filter", [&] { return NameFilter(request.filter); });
    if (!request.output.empty() && !isOneOf(suffixOf(request.output), ".html .htm .csv")) {
        throw Error("its ending names no format", "Write a .html or a .csv file.", request.output);
    }
    const RunFiles files = filesOfRun(request, progress);
    HistoryResult result{request, nullptr, fingerprintOf(files)};
    result.history = std::make_shared<History>(readHistory(files, request.filter, progress, grown));
    refuseEmptyHistory(request, *result.history);
    if (!request.output.empty()) {
        writeHistory(result, request.output);
    }
    return result;
}

std::string currentFingerprint(const HistoryRequest& request) {
    return fingerprintOf(filesOfRun(request, {}));
}

JsonLine jsonOf(const HistoryResult& result) {
    const History& history = *result.history;
    JsonLine checkpoints = JsonLine::array();
    for (const RunCheckpoint& checkpoint : history.lineup.checkpoints) {
        checkpoints.push_back({{"path", checkpoint.path.string()}, {"step", checkpoint.step}});
        if (!checkpoint.fault.empty()) {
            checkpoints.back()["error"] = checkpoint.fault;
        }
    }
    JsonLine::object_t scalars;
    for (const auto& [name, curve] : *history.curves) {
        JsonLine points = JsonLine::array();
        for (std::size_t place = 0; place < curve.steps.size(); ++place) {
            points.push_back(JsonLine::array({stepAsJson(curve.steps[place]), curve.values[place]}));
        }
        scalars.emplace_back(name, std::move(points));
    }
    JsonLine tensors = JsonLine::array();
    std::ranges::transform(history.tensors, std::back_inserter(tensors), courseAsJson);
    JsonLine findings = JsonLine::array();
    for (const RunFinding& finding : history.findings) {
        findings.push_back({{"id", finding.id},
                            {"severity", finding.isError ? "error" : "warning"},
                            {"step", finding.step ? JsonLine(*finding.step) : JsonLine()},
                            {"tensor", finding.tensor.empty() ? JsonLine() : JsonLine(finding.tensor)},
                            {"message", finding.message}});
    }
    JsonLine leftOut = JsonLine::array();
    for (const SetAside& save : history.lineup.setAside) {
        leftOut.push_back({{"path", save.path.string()},
                           {"reason", save.reason},
                           {"waiting", save.why == SetAside::Why::BeingWritten}});
    }
    JsonLine object{{"step_unit", history.lineup.unit},
                    {"assumptions", history.assumptions},
                    {"warnings", history.warnings}};
    object["checkpoints"] = std::move(checkpoints);
    object["left_out"] = std::move(leftOut);
    object["findings"] = std::move(findings);
    object["tensors"] = std::move(tensors);
    object["scalars"] = std::move(scalars);
    return object;
}

std::string summaryOf(const History& history) {
    const auto& checkpoints = history.lineup.checkpoints;
    std::string summary = formatCount(std::ssize(checkpoints), "checkpoint");
    if (!checkpoints.empty() && history.lineup.unit != "save") {
        summary +=
            checkpoints.size() == 1
                ? fmt::format(" at {} {}", history.lineup.unit, formatCount(checkpoints.front().step))
                : fmt::format(" from {} {} to {}", history.lineup.unit, formatCount(checkpoints.front().step),
                              formatCount(checkpoints.back().step));
    }
    return fmt::format("{} · {} · {}", summary, formatCount(std::ssize(history.tensors), "tensor"),
                       formatCount(std::ssize(*history.curves), "curve"));
}

std::vector<std::string> remarksOn(const History& history) {
    std::vector<std::string> remarks;
    for (const auto& [path, why, reason] : history.lineup.setAside) {
        if (why == SetAside::Why::BeingWritten) {
            remarks.push_back(fmt::format("{} seems to be still being written, and waits: {}.",
                                          path.filename().string(), reason));
        } else if (why == SetAside::Why::LeftOut) {
            remarks.push_back(fmt::format("{}{} is left out: {}.", isFolder(path) ? "The model in " : "",
                                          path.filename().string(), reason));
        }
    }
    append(remarks, history.assumptions);
    return remarks;
}

std::vector<std::string> curvesByInterest(const Curves& curves) {
    static const std::array kKinds{NameFilter("(?i)runtime|per_second|flos|time|epoch$|num_.*tokens"),
                                   NameFilter("(?i)loss"), NameFilter("(?i)(^|[/_-])lr|learning_rate"),
                                   NameFilter("(?i)grad")};
    const auto rankOf = [&](const std::string& name) {
        constexpr std::array kRanks{4, 0, 2, 3, 1}; // of those kinds, and of any other
        const auto* kind =
            std::ranges::find_if(kKinds, [&](const NameFilter& filter) { return filter.matches(name); });
        return std::tuple(curves.at(name).steps.size() < 2, kRanks.at(kind - kKinds.begin()),
                          -std::ssize(curves.at(name).steps), name.size());
    };
    std::vector<std::string> names;
    for (const auto& [name, curve] : curves) {
        names.push_back(name);
    }
    std::erase_if(names, [&](const std::string& name) { return isRepeatOfTrainerState(name, curves); });
    std::ranges::stable_sort(names, {}, rankOf);
    return names;
}

} // namespace loupe
