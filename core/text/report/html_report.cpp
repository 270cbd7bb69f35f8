#include "core/text/report/html_report.h"

#include "core/base/html.h"
#include "core/base/text.h"
#include "core/text/analysis/marks.h"
#include "core/text/analysis/unmatched.h"
#include "core/text/report/svg_charts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace loupe {
namespace {

// A browser slows down past these.
constexpr std::size_t kMostSourceBytes = 2000;
constexpr std::size_t kMostReportedSentences = 3000;
constexpr std::size_t kMostReportedTokens = 1000;
constexpr std::size_t kReportedNgrams = 15;

constexpr std::string_view kReportStyle = R"(
.s0 { color: #1a9e96 } .s1 { color: #8672e6 } .s2 { color: #d9822b } .s3 { color: #3d8fdb } .s4 { color: #d55d9b } .s5 { color: #7f9c2f }
.beside { display: flex; flex-wrap: wrap; gap: 12px 28px; align-items: start }
.beside > * { flex: 1 1 320px; margin: 0 }
svg text { fill: var(--muted); font-size: 11px }
svg path { stroke: var(--line) }
svg rect { fill: currentColor; stroke: currentColor }
svg rect.hollow { fill-opacity: .15 }
svg circle { fill: currentColor; fill-opacity: .45 }
.scores { overflow-x: auto }
.sentences { width: 100%; table-layout: fixed }
.sentences td[dir] { white-space: pre-wrap; overflow-wrap: anywhere }
.sentences tbody:target { outline: 2px solid var(--accent) }
mark { background: #1a9e9633; color: inherit; border-radius: 3px }
ins { color: var(--warning); text-decoration: underline wavy 1px }
del { color: var(--error); text-decoration: underline dotted }
)";

std::string namesOf(const std::vector<NamedText>& texts) {
    std::vector<std::string> names;
    std::ranges::transform(texts, std::back_inserter(names), &NamedText::name);
    return fmt::format("{}", fmt::join(names, ", "));
}

std::string markedCell(const MarkedText& text, const char* unmatchedTag) {
    std::string html = R"(<td dir="auto">)";
    for (const MarkedText::Run& run : text.runs(kMostReportedTokens)) {
        const std::string part =
            escapeHtml(encodeUtf8(CodePointView(text.text).substr(run.begin, run.end - run.begin)));
        html += run.kind == MarkedText::Run::Plain
                    ? part
                    : fmt::format("<{0}>{1}</{0}>",
                                  run.kind == MarkedText::Run::Matched ? "mark" : unmatchedTag, part);
    }
    return html + (text.tokens.size() > kMostReportedTokens ? " …</td>" : "</td>");
}

std::string ngramTable(const std::vector<UnmatchedNgram>& ngrams, std::string_view title) {
    std::string html = fmt::format(
        R"(<table><tr><th>{}</th><th class="number">Times</th><th class="number">Out of</th></tr>)", title);
    for (const UnmatchedNgram& each : ngrams) {
        html += fmt::format(
            R"(<tr><td><bdi>{}</bdi></td><td class="number">{}</td><td class="number">{}</td></tr>)",
            escapeHtml(each.ngram.text), each.unmatched, each.total);
    }
    return html + "</table>\n";
}

struct ReportWriter {
    const Comparison& comparison;
    const Bootstrap* bootstrap;
    const TextFocus& focus;
    const Progress& progress;

    const Measure& measure() const { return comparison.measures[focus.measure]; }

    std::string systemLabel(std::size_t system) const {
        return fmt::format(R"(<span class="{}">●</span>&#160;<bdi>{}</bdi>)", seriesClass(system),
                           escapeHtml(comparison.corpus->systems[system].name));
    }

    std::string introduction() const {
        std::string html = fmt::format("<p class=\"muted\">{}, against {}.</p>\n",
                                       formatCount(static_cast<std::int64_t>(comparison.size()), "segment"),
                                       escapeHtml(namesOf(comparison.corpus->references)));
        for (const std::string& note : comparison.corpus->notes) {
            html += fmt::format("<p class=\"muted\">{}</p>\n", escapeHtml(note));
        }
        for (std::size_t system = 1; system < comparison.systems.size(); ++system) {
            html += fmt::format("<p>{}</p>\n",
                                escapeHtml(verdictOn(comparison, bootstrap, system, focus.measure)));
        }
        for (const auto& warnings :
             {comparison.warnings, bootstrap != nullptr ? bootstrap->warnings : std::vector<std::string>()}) {
            for (const std::string& warning : warnings) {
                html += fmt::format("<p class=\"warning\">{}</p>\n", escapeHtml(warning));
            }
        }
        return html;
    }

    std::string scores() const {
        std::string html = R"(<h2>Scores</h2><div class="scores"><table><tr><th>Measure</th>)";
        for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
            html += fmt::format(R"(<th class="number">{}</th>)", systemLabel(system));
        }
        html += "<th>Signature</th></tr>\n";
        for (std::size_t index = 0; index < comparison.measures.size(); ++index) {
            const Measure& each = comparison.measures[index];
            html += fmt::format("<tr><td>{}</td>", each.title);
            for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
                html += fmt::format(
                    R"(<td class="number">{} <small>{}</small></td>)",
                    each.format(comparison.systems[system].scores[index].value),
                    bootstrap != nullptr ? escapeHtml(bootstrap->bySystem[system][index].summary(each)) : "");
            }
            html += fmt::format("<td><small>{}</small></td></tr>\n", each.signature);
        }
        html += "</table></div>\n";
        return bootstrap == nullptr
                   ? html
                   : html + fmt::format("<p class=\"muted\">± gives the 95% interval, and p is against the "
                                        "first system: paired bootstrap, {} resamples, seed {}.</p>\n",
                                        bootstrap->options.resamples, bootstrap->options.seed);
    }

    std::string charts() const {
        const auto figure = [](const std::string& caption, const std::string& svg) {
            return fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", caption, svg);
        };
        return R"(<h2>Charts</h2><div class="beside">)" +
               figure("Precision (filled) and recall (hollow) by n, in %", orderChartSvg(comparison)) +
               figure(
                   fmt::format("{}-gram precision by sentence, {}", focus.order, systemLabel(focus.system)),
                   pointChartSvg(comparison, focus)) +
               figure(measure().title + " by sentence length", lengthChartSvg(comparison, focus.measure)) +
               "</div>\n";
    }

    std::string unmatched(std::size_t system) const {
        const UnmatchedRanking ranking =
            rankUnmatched(comparison, system, focus.order, kReportedNgrams, progress);
        return fmt::format("<h2>{}-grams of {}</h2>\n<div class=\"beside\">{}{}</div>\n", focus.order,
                           systemLabel(system), ngramTable(ranking.missed, "Most missed"),
                           ngramTable(ranking.extra, "Most over-produced"));
    }

    std::string sentence(std::size_t segment) const {
        const std::size_t number = comparison.corpus->numberOf(segment);
        std::string html = fmt::format(R"(<tbody id="segment-{}">)", number);
        if (const auto& source = comparison.corpus->source) {
            const std::string_view start = (*source->segments)[segment].substr(0, kMostSourceBytes);
            html += fmt::format(
                R"(<tr><td></td><td class="number muted">source</td><td colspan="2" class="muted" dir="auto">{}</td></tr>)",
                escapeHtml(start.substr(0, firstInvalidUtf8(start))));
        }
        for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
            const MarkedPair pair =
                markNgrams(comparison.corpus->candidate(system, segment),
                           comparison.corpus->reference(segment), focus.order, comparison.options);
            html += fmt::format(
                R"(<tr><td class="number muted">{}</td><td class="number"><span class="{}">●</span> {}</td>{}{}</tr>)",
                system == 0 ? std::to_string(number) : "", seriesClass(system),
                measure().format(comparison.sentenceScore(system, segment, measure())),
                markedCell(pair.candidate, "ins"), markedCell(pair.reference, "del"));
        }
        return html + "</tbody>\n";
    }

    std::string sentences() const {
        const SentenceQuery query{.sortedBy = focus.rival ? SentenceKey::Gap : SentenceKey::Score,
                                  .descending = measure().lowerIsBetter};
        std::vector<std::uint32_t> segments = selectSentences(comparison, focus, query, progress);
        std::string html =
            fmt::format("<h2>Sentences</h2>\n<p class=\"muted\">From the worst to the best for {}{}. "
                        "{}-grams are <mark>matched</mark>, <ins>extra</ins> or <del>missed</del>.",
                        systemLabel(focus.system),
                        focus.rival ? " compared with " + systemLabel(*focus.rival) : "", focus.order);
        if (segments.size() > kMostReportedSentences) {
            segments.erase(segments.begin() + kMostReportedSentences / 2,
                           segments.end() - kMostReportedSentences / 2);
            html +=
                fmt::format(" Only the {} at each end are listed.", formatCount(kMostReportedSentences / 2));
        }
        html += fmt::format(
            R"(</p><table class="sentences"><tr><th class="number" style="width: 50px">#</th><th class="number" style="width: 76px">{}</th><th>Candidate</th><th>Reference</th></tr>)",
            measure().title);
        for (const std::uint32_t segment : segments) {
            progress.throwIfCancelled();
            html += sentence(segment);
        }
        return html + "</table>\n";
    }
};

} // namespace

std::string htmlReport(const Comparison& comparison, const Bootstrap* bootstrap, const TextFocus& focus,
                       const Progress& progress) {
    const ReportWriter writer{comparison, bootstrap, focus, progress};
    std::string body = writer.introduction() + writer.scores() + writer.charts();
    for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
        body += writer.unmatched(system);
    }
    return htmlPage(namesOf(comparison.corpus->systems), kReportStyle, body + writer.sentences());
}

TextFocus usualFocus(const Comparison& comparison) {
    const std::size_t last = comparison.systems.size() - 1;
    return {.system = last, .rival = last > 0 ? std::optional<std::size_t>(0) : std::nullopt};
}

} // namespace loupe
