#include "core/text/report/svg_charts.h"

#include "core/base/html.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

constexpr double kPlotLeft = 38;
constexpr double kPlotWidth = 312;
constexpr double kPlotBottom = 210;
constexpr double kPlotHeight = 200;
constexpr std::size_t kSeriesColours = 6;

struct SvgBar {
    double value;
    std::string classes;
    std::string title;
};

struct SvgBarGroup {
    std::string label;
    std::vector<SvgBar> bars;
};

std::string svgLabel(double x, double y, std::string_view anchor, std::string_view text) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                       escapeHtml(text));
}

std::string svgFrame(double top, std::string_view axisTitle, std::string_view shapes) {
    std::string svg = R"(<svg viewBox="0 0 360 246" role="img">)";
    for (int line = 0; line <= 4; ++line) {
        const double y = kPlotBottom - kPlotHeight * line / 4;
        svg += fmt::format(R"(<path d="M{} {}h{}"/>)", kPlotLeft, y, kPlotWidth) +
               svgLabel(kPlotLeft - 6, y + 4, "end", formatNumber(top * line / 4));
    }
    return svg.append(shapes) + svgLabel(kPlotLeft + kPlotWidth / 2, kPlotBottom + 32, "middle", axisTitle) +
           "</svg>";
}

/// The top of an axis that divides by four into round steps.
double roundedTop(double highest) {
    const double power = std::pow(10, std::floor(std::log10(std::max(highest, 1e-3))));
    for (const double top : {1.0, 2.0, 4.0, 6.0, 8.0}) {
        if (top * power >= highest) {
            return top * power;
        }
    }
    return 10 * power;
}

std::string svgBars(const std::vector<SvgBarGroup>& groups, std::string_view axisTitle) {
    double highest = 0;
    for (const SvgBarGroup& group : groups) {
        highest = std::max(highest, std::ranges::max(group.bars, {}, &SvgBar::value).value);
    }
    const double top = roundedTop(highest);
    const double groupWidth = kPlotWidth / static_cast<double>(groups.size());
    std::string shapes;
    for (double centre = kPlotLeft + groupWidth / 2; const SvgBarGroup& group : groups) {
        const auto count = static_cast<double>(group.bars.size());
        const double width = std::min(0.8 * groupWidth / count, 36.0);
        for (double left = centre - width * count / 2; const SvgBar& bar : group.bars) {
            const double height = kPlotHeight * bar.value / top;
            shapes += fmt::format(
                R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{}</title></rect>)",
                bar.classes, left + 0.1 * width, kPlotBottom - height, 0.8 * width, height,
                escapeHtml(bar.title));
            left += width;
        }
        shapes += svgLabel(centre, kPlotBottom + 16, "middle", group.label);
        centre += groupWidth;
    }
    return svgFrame(top, axisTitle, shapes);
}

} // namespace

std::string seriesClass(std::size_t system) {
    return fmt::format("s{}", system % kSeriesColours);
}

std::string orderChartSvg(const Comparison& comparison) {
    std::vector<SvgBarGroup> groups;
    for (std::size_t order = 1; order <= comparison.options.orders; ++order) {
        std::vector<SvgBar>& bars = groups.emplace_back(SvgBarGroup{std::to_string(order)}).bars;
        for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
            const OverlapSum& sums = comparison.systems[system].sums[order - 1];
            const std::string& name = comparison.corpus->systems[system].name;
            bars.push_back({100 * sums.precision(), seriesClass(system),
                            fmt::format("{}: precision {} of {}", name, sums.matched, sums.candidate)});
            bars.push_back({100 * sums.recall(), seriesClass(system) + " hollow",
                            fmt::format("{}: recall {} of {}", name, sums.matched, sums.reference)});
        }
    }
    return svgBars(groups, "n");
}

std::string pointChartSvg(const Comparison& comparison, const TextFocus& focus) {
    std::string shapes;
    for (const SentencePoint& point : sentencePoints(comparison, focus.system, focus.order)) {
        shapes += fmt::format(
            R"(<a href="#segment-{}"><circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{:.1f}"><title>{}</title></circle></a>)",
            comparison.corpus->numberOf(point.first), seriesClass(focus.system),
            kPlotLeft + kPlotWidth * point.place.recall / 100,
            kPlotBottom - kPlotHeight * point.place.precision / 100, 2 * point.relativeSize(),
            formatCount(static_cast<std::int64_t>(point.sentences), "sentence"));
    }
    for (int recall = 0; recall <= 100; recall += 25) {
        shapes += svgLabel(kPlotLeft + kPlotWidth * recall / 100, kPlotBottom + 16, "middle",
                           std::to_string(recall));
    }
    return svgFrame(100, "recall", shapes);
}

std::string lengthChartSvg(const Comparison& comparison, std::size_t measure) {
    std::vector<SvgBarGroup> groups;
    for (const LengthGroup& group : scoresByLength(comparison, measure)) {
        std::vector<SvgBar>& bars = groups.emplace_back(SvgBarGroup{group.range.label()}).bars;
        for (const double score : group.scores) {
            bars.push_back(
                {score, seriesClass(bars.size()),
                 fmt::format("{}: {} on {}", comparison.corpus->systems[bars.size()].name,
                             comparison.measures[measure].format(score),
                             formatCount(static_cast<std::int64_t>(group.sentences), "sentence"))});
        }
    }
    return svgBars(groups, "tokens in the reference");
}

} // namespace loupe
