#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/history/findings.h"
#include "core/jobs/history/history_job.h"

namespace loupe {
namespace {

std::string numberOrBlank(double number) {
    return std::isnan(number) ? "" : formatNumber(number);
}

/// Of all the trained tensors as one.
TensorFigures wholeModelAt(const History& history, std::size_t place) {
    double squares = 0;
    double earlierSquares = 0;
    double movedSquares = 0;
    for (const TensorCourse& course : history.tensors) {
        const TensorFigures& figures = course.figures[place];
        if (course.role > TensorRole::AdapterFactor) {
            continue;
        }
        if (figures.hasNan || figures.hasInfinity) {
            return {};
        }
        squares += std::fmax(0, figures.norm * figures.norm);
        if (!std::isnan(figures.distance)) {
            movedSquares += figures.distance * figures.distance;
            earlierSquares +=
                std::pow(figures.distance == 0 ? figures.norm : figures.distance / figures.change, 2);
        }
    }
    return {.norm = std::sqrt(squares), .change = std::sqrt(movedSquares / earlierSquares)};
}

/// Among the matrices: a bias begins at zero, so that any step is a large change.
std::string movedMostAt(const History& history, std::size_t place) {
    std::string name;
    for (double most = 0; const TensorCourse& course : history.tensors) {
        if (course.role <= TensorRole::AdapterFactor && course.shape.size() > 1 &&
            course.figures[place].change > most) {
            most = course.figures[place].change;
            name = course.name;
        }
    }
    return name;
}

TableRows checkpointRows(const History& history) {
    TableRows rows{{history.lineup.unit, "checkpoint", "norm", "change", "moved most"}};
    for (std::size_t place = 0; const RunCheckpoint& checkpoint : history.lineup.checkpoints) {
        const TensorFigures whole = wholeModelAt(history, place);
        rows.push_back({formatCount(checkpoint.step), checkpoint.path.filename(),
                        checkpoint.fault.empty() ? formatNumber(whole.norm) : "unreadable",
                        numberOrBlank(whole.change), movedMostAt(history, place++)});
    }
    return rows;
}

TableRows curveRows(const Curves& curves) {
    constexpr std::size_t kListed = 12;
    TableRows rows{{"curve", "points", "first", "last", "best", "at"}};
    static const NameFilter kHigherIsBetter(
        "(?i)acc|f1|bleu|rouge|map|iou|auc|score|reward|precision|recall|top[15]|dice|psnr");
    static const NameFilter kLowerIsBetter("(?i)loss|error|perplexity|ppl|[wc]er$|mae|mse");
    for (const std::string& name : curvesByInterest(curves)) {
        if (rows.size() > kListed && curves.size() > kListed + 1) {
            rows.push_back({fmt::format("… and {} more, which --json lists", curves.size() - kListed)});
            break;
        }
        const Curve& curve = curves.at(name);
        const double sign = kLowerIsBetter.matches(name) ? 1 : -1;
        const auto best = std::ranges::min_element(
            curve.values, {}, [&](double value) { return std::fmin(sign * value, HUGE_VAL); });
        rows.push_back({name, formatCount(std::ssize(curve.values)), formatNumber(curve.values.front()),
                        formatNumber(curve.values.back())});
        if (sign > 0 || kHigherIsBetter.matches(name)) {
            rows.back().push_back(formatNumber(*best));
            rows.back().push_back(formatCount(std::llround(curve.steps[best - curve.values.begin()])));
        }
    }
    return rows;
}

/// For the few that a filter lets through.
TableRows courseRows(const History& history) {
    TableRows rows{{"tensor", history.lineup.unit, "norm", "change", "gradient RMS"}};
    for (const TensorCourse& course : history.tensors) {
        for (std::size_t place = 0; place < course.figures.size(); ++place) {
            const TensorFigures& figures = course.figures[place];
            rows.push_back({place == 0 ? course.name : "",
                            formatCount(history.lineup.checkpoints[place].step),
                            figures.hasNan ? "NaN" : numberOrBlank(figures.norm),
                            numberOrBlank(figures.change), numberOrBlank(figures.gradientRms)});
        }
    }
    return rows;
}

void printHistory(const HistoryResult& result) {
    const History& history = *result.history;
    printLine(summaryOf(history));
    const bool isFiltered = !result.request.filter.empty();
    for (const auto& [rows, alignment] :
         {isFiltered ? std::pair(courseRows(history), "lrrrr") : std::pair(checkpointRows(history), "rlrrl"),
          std::pair(curveRows(*history.curves), "lrrrrr")}) {
        if (rows.size() > 1) {
            printLine();
            printTable(rows, alignment);
        }
    }
    printLine();
    for (const std::string& remark : remarksOn(history)) {
        printLine(printable(remark));
    }
    for (const FoldedFinding& fold : folded(history.findings)) {
        const RunFinding& finding = fold.first;
        printLine(printable(
            fmt::format("{}: {}{}{}{}", finding.isError ? "error" : "warning", finding.id,
                        finding.step && finding.id != "frozen"
                            ? fmt::format(" at {} {}", history.lineup.unit, formatCount(*finding.step))
                            : "",
                        fold.tensors.empty() ? "" : " in ", fold.subject())));
        printLine("  " + printable(finding.message));
    }
    if (history.findings.empty()) {
        printLine("No findings.");
    }
}

} // namespace

ExitStatus historyInTerminal(const HistoryRequest& request, bool asJson) {
    const HistoryResult result = run(request, terminalProgress());
    printWarnings(result.history->warnings);
    if (asJson) {
        printJson(jsonOf(result));
    } else {
        printHistory(result);
    }
    const bool hasError = std::ranges::any_of(result.history->findings, &RunFinding::isError);
    return request.check && hasError ? CheckFoundSomething : Done;
}

} // namespace loupe
