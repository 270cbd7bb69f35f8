#include "core/base/csv.h"
#include "core/base/html.h"
#include "core/base/output_file.h"
#include "core/history/findings.h"
#include "core/jobs/history/history_job.h"

namespace loupe {
namespace {

std::string csvNumber(double number) {
    return std::isnan(number) ? "" : fmt::format("{}", number);
}

/// One figure to a row, which pandas pivots in a line.
void writeHistoryCsv(const History& history, OutputFile& file) {
    file.write(csvLine({"kind", "name", "step", "value"}));
    for (const auto& [name, curve] : *history.curves) {
        std::string rows;
        for (std::size_t place = 0; place < curve.steps.size(); ++place) {
            rows += csvLine(
                {"scalar", name, csvNumber(curve.steps[place]), fmt::format("{}", curve.values[place])});
        }
        file.write(rows);
    }
    for (const TensorCourse& course : history.tensors) {
        std::string rows;
        for (std::size_t place = 0; place < course.figures.size(); ++place) {
            const TensorFigures& figures = course.figures[place];
            const std::string step = std::to_string(history.lineup.checkpoints[place].step);
            rows +=
                csvLine({"norm", course.name, step,
                         figures.hasNan ? "nan" : csvNumber(figures.hasInfinity ? HUGE_VAL : figures.norm)});
            rows += csvLine({"change", course.name, step, csvNumber(figures.change)});
            rows += csvLine({"gradient_rms", course.name, step, csvNumber(figures.gradientRms)});
        }
        file.write(rows);
    }
}

/// The least and greatest of the finite numbers.
struct Extent {
    double least = HUGE_VAL;
    double most = -HUGE_VAL;

    void add(double number) {
        if (std::isfinite(number)) {
            least = std::min(least, number);
            most = std::max(most, number);
        }
    }
    double shareOf(double number) const { return most > least ? (number - least) / (most - least) : 0.5; }
};

std::string curveFigure(const History& history, const std::string& name, const Curve& curve) {
    constexpr int kWidth = 400;
    constexpr int kHeight = 140;
    const Extent steps{curve.steps.front(), curve.steps.back()};
    Extent values;
    std::map<long, Extent> columns; // so that a million points make a small file and keep their spikes
    for (std::size_t place = 0; place < curve.steps.size(); ++place) {
        if (std::isfinite(curve.values[place])) {
            values.add(curve.values[place]);
            columns[std::lround(steps.shareOf(curve.steps[place]) * kWidth)].add(curve.values[place]);
        }
    }
    std::string drawing;
    for (const double mark : history.marksOn(curve)) {
        drawing +=
            fmt::format(R"(<path class="mark" d="M{:.1f} 0V{}"/>)", steps.shareOf(mark) * kWidth, kHeight);
    }
    std::string points;
    for (const auto& [x, column] : columns) {
        points += fmt::format("{0},{1:.1f} {0},{2:.1f} ", x, (1 - values.shareOf(column.most)) * kHeight,
                              (1 - values.shareOf(column.least)) * kHeight);
    }
    return fmt::format(
        R"(<figure><figcaption><b>{}</b> {} to {}, last {}</figcaption><svg viewBox="-2 -2 {} {}">{})"
        R"(<polyline points="{}"/></svg><figcaption>{} to {}</figcaption></figure>)",
        escapeHtml(name), formatNumber(values.least), formatNumber(values.most),
        formatNumber(curve.values.back()), kWidth + 4, kHeight + 4, drawing, points,
        formatCount(std::llround(steps.least)), formatCount(std::llround(steps.most)));
}

std::string figureTable(const History& history, const char* title, double TensorFigures::* figure) {
    Extent logarithms;
    for (const TensorCourse& course : history.tensors) {
        for (const TensorFigures& figures : course.figures) {
            logarithms.add(std::log(figures.*figure));
        }
    }
    if (logarithms.least > logarithms.most) {
        return "";
    }
    std::string table =
        fmt::format("<h2>{}</h2><div class=\"map\"><table><tr><th>{}", title, history.lineup.unit);
    for (const RunCheckpoint& checkpoint : history.lineup.checkpoints) {
        table += "<th>" + formatCount(checkpoint.step);
    }
    for (const TensorCourse& course : history.tensors) {
        table += "<tr><th>" + escapeHtml(course.name);
        for (const TensorFigures& figures : course.figures) {
            const double value = figures.*figure;
            if (figures.hasNan) {
                table += "<td class=\"error\">NaN";
            } else if (std::isfinite(value) && value > 0) {
                table += fmt::format("<td style=\"background:rgba(59,130,246,{:.2f})\">{:.3g}",
                                     0.7 * logarithms.shareOf(std::log(value)), value);
            } else {
                table += "<td>" + csvNumber(value);
            }
        }
    }
    return table + "</table></div>";
}

std::string historyHtml(const HistoryResult& result) {
    const History& history = *result.history;
    const Path first = std::filesystem::absolute(result.request.sources.front()).lexically_normal();
    const bool isWhole = result.request.sources.size() == 1 && first.has_filename();
    const std::string title = "History of " + (isWhole ? first : first.parent_path()).filename().string();
    std::string body = fmt::format("<h1>{}</h1><p>{}</p><h2>Findings</h2>", escapeHtml(title),
                                   escapeHtml(summaryOf(history)));
    for (const FoldedFinding& fold : folded(history.findings)) {
        body += fmt::format("<p><b class=\"{}\">{}</b> {} <code>{}</code> {}</p>",
                            fold.first.isError ? "error" : "", fold.first.id,
                            fold.first.step
                                ? fmt::format("at {} {}", history.lineup.unit, formatCount(*fold.first.step))
                                : "",
                            escapeHtml(fold.subject()), escapeHtml(fold.first.message));
    }
    body += history.findings.empty() ? "<p>None.</p>" : "";
    for (const std::string& remark : remarksOn(history)) {
        body += fmt::format("<p>{}</p>", escapeHtml(remark));
    }
    body += history.curves->empty() ? "" : "<h2>Curves</h2>";
    for (const std::string& name : curvesByInterest(*history.curves)) {
        body += curveFigure(history, name, history.curves->at(name));
    }
    body += figureTable(history, "Change since the checkpoint before", &TensorFigures::change);
    body += figureTable(history, "Gradient size", &TensorFigures::gradientRms);
    body += figureTable(history, "Norm", &TensorFigures::norm);
    return htmlPage(
        title,
        "figure{display:inline-block;width:22em;margin:0 1.5em 1em 0}figcaption{font-size:.85em}"
        "polyline{fill:none;stroke:#3b82f6;stroke-width:2;stroke-linecap:round;stroke-linejoin:round}"
        ".mark{stroke:#8886;stroke-dasharray:3}.error{color:#e5484d}.map{overflow-x:auto}"
        ".map table{border-collapse:collapse;font-size:.8em}.map td,.map th{padding:.1em "
        ".5em;text-align:right}"
        ".map th:first-child{text-align:left;font-weight:normal}",
        body);
}

} // namespace

void writeHistory(const HistoryResult& result, const Path& output) {
    refuseToOverwrite(result.history->files, {output});
    OutputFile file(output);
    if (suffixOf(output) == ".csv") {
        writeHistoryCsv(*result.history, file);
    } else {
        file.write(historyHtml(result));
    }
    file.commit();
}

} // namespace loupe
