#include "core/tagging/exports.h"

#include "core/base/html.h"
#include "core/base/json.h"
#include "core/base/output_file.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace loupe {
namespace {

constexpr std::string_view kTaggingStyle = R"(
.sentence { line-height: 2.1; white-space: pre-wrap }
mark { color: inherit; background: hsl(var(--hue) 70% 50% / 25%); border-radius: 5px; padding: 3px 5px; box-decoration-break: clone }
mark b { font-size: 10px; margin-inline-start: 5px; unicode-bidi: isolate }
)";

std::string conllOf(const TaggedText& tagged, std::int64_t sentence) {
    std::string lines;
    for (std::int64_t step = 0; step < tagged.lengthOf(sentence); ++step) {
        if (!tagged.gold.empty() && !tagged.hasGoldAt(sentence, step)) {
            continue;
        }
        std::string token = tagged.textOf(sentence, step, step + 1);
        std::ranges::replace_if(
            token, [](char byte) { return byte == '\t' || byte == '\n' || byte == '\r'; }, ' ');
        const std::int64_t at = tagged.starts[sentence] + step;
        lines += fmt::format("{}\t{}{}\n", token,
                             tagged.gold.empty() ? "" : tagged.tags[tagged.gold[at]].name + '\t',
                             tagged.tags[tagged.predicted[at]].name);
    }
    return lines + '\n';
}

std::string recordOf(const TaggingReview& review, std::int64_t sentence) {
    const TaggedText& tagged = *review.tagged;
    nlohmann::ordered_json record{
        {"text", tagged.textOf(sentence)}, {"tokens", Json::array()}, {"tags", Json::array()}};
    for (std::int64_t step = 0; step < tagged.lengthOf(sentence); ++step) {
        record["tokens"].push_back(tagged.textOf(sentence, step, step + 1));
        record["tags"].push_back(tagged.tags[tagged.of(tagged.predicted, sentence)[step]].name);
    }
    record["segments"] = segmentsJson(tagged, sentence, tagged.predicted, review.mode);
    if (!tagged.gold.empty()) {
        record["gold"] = segmentsJson(tagged, sentence, tagged.gold, review.mode);
        for (std::int64_t step = 0; step < tagged.lengthOf(sentence); ++step) {
            record["gold_tags"].push_back(tagged.hasGoldAt(sentence, step)
                                              ? tagged.tags[tagged.of(tagged.gold, sentence)[step]].name
                                              : "-100");
        }
    }
    return record.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string markedSentence(const TaggedText& tagged, SpanMode mode, std::int64_t sentence,
                           const std::vector<TagId>& tags) {
    constexpr int kHueStep = 137; // near the golden angle, which keeps neighbours apart
    const bool hasText = !tagged.tokens.empty();
    std::string html;
    std::uint32_t done = hasText ? tagged.sentences[sentence].begin : 0;
    for (const TagSpan span : tagged.scoredSpans(tagged.of(tags, sentence), sentence, mode)) {
        html += hasText
                    ? escapeHtml(tagged.view({done, tagged.of(tagged.tokens, sentence)[span.begin].begin}))
                    : " ";
        done = hasText ? tagged.of(tagged.tokens, sentence)[span.end - 1].end : 0;
        const float confidence = tagged.confidenceOf(tagged.of(tagged.confidence, sentence), span);
        html += fmt::format(
            R"(<mark style="--hue:{}">{}<b>{}{}</b></mark>)", (175 + (span.type * kHueStep)) % 360,
            escapeHtml(tagged.textOf(sentence, span.begin, span.end)), escapeHtml(tagged.typeName(span.type)),
            &tags == &tagged.gold || std::isnan(confidence) ? "" : fmt::format(" {:.0f}%", 100 * confidence));
    }
    return fmt::format(R"(<div class="sentence" dir="auto">{}{}</div>)", html,
                       hasText ? escapeHtml(tagged.view({done, tagged.sentences[sentence].end})) : "");
}

std::string htmlRowsOf(const std::vector<CsvRow>& rows) {
    std::string html;
    for (const CsvRow& cells : rows) {
        html += "<tr>";
        for (const std::string& cell : cells) {
            html += fmt::format("<td{}>{}</td>", &cell == cells.data() ? "" : " class=\"number\"",
                                escapeHtml(cell));
        }
        html += "</tr>\n";
    }
    return html;
}

std::string pageOf(const TaggingReview& review, const Integers& sentences, const Progress& progress) {
    const TaggedText& tagged = *review.tagged;
    std::string body =
        fmt::format("<p class=\"muted\">{}, {}. {} of {}.</p>\n<table>\n", tagged.tags.schemeTitle(),
                    kSpanModeNames.at(static_cast<std::size_t>(review.mode)),
                    formatCount(std::ssize(sentences)), formatCount(tagged.size(), "sentence"));
    body += review.scores ? htmlRowsOf(scoreRows(tagged, *review.scores)) : "";
    body += fmt::format("</table>\n<h2>Sentences{}</h2>\n<table>\n",
                        review.scores ? ": gold above predicted, where they differ" : "");
    for (const std::int64_t sentence : sentences) {
        progress.throwIfCancelled();
        const bool differs = review.scores && !review.sentences[sentence].errors().empty();
        body += fmt::format(
            "<tr><th class=\"number\">{}</th><td>{}{}</td><td class=\"warning\">{}</td></tr>\n", sentence + 1,
            differs ? markedSentence(tagged, review.mode, sentence, tagged.gold) : "",
            markedSentence(tagged, review.mode, sentence, tagged.predicted),
            review.sentences[sentence].errors());
    }
    return htmlPage("Tagging", kTaggingStyle, body + "</table>\n");
}

} // namespace

void refuseTaggingOutput(const Path& output) {
    if (!isOneOf(suffixOf(output), ".conll .jsonl .html")) {
        throw Error("its name does not tell the format", "End it in .conll, .jsonl or .html.", output);
    }
}

void exportTagging(const TaggingReview& review, const Integers& sentences, const Path& output,
                   const Progress& progress) {
    refuseTaggingOutput(output);
    const Integers chosen = sentences.empty() ? review.sentencesFor({}) : sentences;
    const std::string suffix = suffixOf(output);
    std::string content = suffix == ".html" ? pageOf(review, chosen, progress) : "";
    for (std::size_t index = 0; index < chosen.size() && suffix != ".html"; ++index) {
        progress.throwIfCancelled();
        content +=
            suffix == ".conll" ? conllOf(*review.tagged, chosen[index]) : recordOf(review, chosen[index]);
    }
    writeFile(output, content);
}

nlohmann::ordered_json segmentsJson(const TaggedText& tagged, std::int64_t sentence,
                                    const std::vector<TagId>& tags, SpanMode mode) {
    nlohmann::ordered_json segments = Json::array();
    std::uint32_t counted = tagged.tokens.empty() ? 0 : tagged.sentences[sentence].begin;
    std::int64_t letters = 0;
    const auto lettersUpTo = [&](std::uint32_t byte) {
        byte = std::max(byte, counted);
        return letters += std::ranges::count_if(tagged.view({std::exchange(counted, byte), byte}),
                                                std::not_fn(continuesCharacter));
    };
    const std::span<const TextRun> tokens = tagged.of(tagged.tokens, sentence);
    for (const TagSpan span : tagged.scoredSpans(tagged.of(tags, sentence), sentence, mode)) {
        segments.push_back({{"text", tagged.textOf(sentence, span.begin, span.end)},
                            {"label", tagged.typeName(span.type)},
                            {"start", tokens.empty() ? span.begin : lettersUpTo(tokens[span.begin].begin)},
                            {"end", tokens.empty() ? span.end : lettersUpTo(tokens[span.end - 1].end)}});
        if (&tags == &tagged.predicted && !tagged.confidence.empty()) {
            segments.back()["confidence"] = tagged.confidenceOf(tagged.of(tagged.confidence, sentence), span);
        }
    }
    return segments;
}

std::string csvOfRows(const std::vector<CsvRow>& rows) {
    std::string csv;
    for (const CsvRow& cells : rows) {
        csv += csvLine(cells);
    }
    return csv;
}

std::vector<CsvRow> scoreRows(const TaggedText& tagged, const SpanScores& scores) {
    std::vector<CsvRow> rows{{"type", "precision", "recall", "F1", "gold", "predicted", "correct"}};
    const auto add = [&](const std::string& name, SpanMeasures measures, const SpanCounts* counts) {
        const auto percent = [](double share) { return fmt::format("{:.2f}", 100 * share); };
        const auto count = [counts](std::int64_t SpanCounts::* which) {
            return counts == nullptr ? "" : std::to_string(counts->*which);
        };
        rows.push_back({name, percent(measures.precision), percent(measures.recall), percent(measures.f),
                        count(&SpanCounts::gold), count(&SpanCounts::predicted),
                        count(&SpanCounts::correct)});
    };
    for (const auto& [type, counts] : scores.types) {
        add(tagged.typeName(type), counts.measures(), &counts);
    }
    add("micro", scores.total.measures(), &scores.total);
    add("macro", scores.macro, nullptr);
    return rows;
}

std::vector<CsvRow> comparisonRows(std::span<const ScoredTagger> systems,
                                   const TaggerComparison& comparison) {
    std::vector<CsvRow> table;
    for (std::size_t system = 0; system < systems.size(); ++system) {
        const Resampled& tested = comparison.resampled[system];
        std::vector<CsvRow> rows = scoreRows(*systems[system].tagged, systems[system].scores);
        for (std::size_t row = table.empty() ? 0 : 1; row < rows.size(); ++row) {
            CsvRow& cells = table.emplace_back(rows[row]);
            const bool isMicro = row + 2 == rows.size();
            cells.insert(cells.begin(), row == 0 ? "system" : systems[system].name);
            cells.push_back(row == 0  ? "± 95%"
                            : isMicro ? fmt::format("{:.2f}", 100 * tested.halfWidth)
                                      : "");
            cells.push_back(row == 0                   ? "p"
                            : isMicro && tested.pValue ? fmt::format("{:.3f}", *tested.pValue)
                                                       : "");
        }
    }
    return table;
}

std::string comparisonPage(std::span<const ScoredTagger> systems, const TaggerComparison& comparison,
                           SpanMode mode, const Progress& progress) {
    const TaggedText& first = *systems.front().tagged;
    std::string body;
    std::set<std::int64_t> differing;
    for (std::size_t system = 1; system < systems.size(); ++system) {
        body += fmt::format("<p><b>{}</b></p>\n", escapeHtml(comparison.verdicts[system]));
        differing.insert(comparison.differing[system].begin(), comparison.differing[system].end());
    }
    body += fmt::format("<p class=\"muted\">{}, {}. The interval and p come from a paired bootstrap of the "
                        "micro F1, against {}.</p>\n"
                        "<table>\n{}</table>\n<h2>Where they differ: {} of {}</h2>\n<table>\n",
                        first.tags.schemeTitle(), kSpanModeNames.at(static_cast<std::size_t>(mode)),
                        escapeHtml(systems.front().name), htmlRowsOf(comparisonRows(systems, comparison)),
                        formatCount(std::ssize(differing)), formatCount(first.size(), "sentence"));
    for (const std::int64_t sentence : differing) {
        progress.throwIfCancelled();
        body += fmt::format(
            "<tr><th class=\"number\" rowspan=\"{}\">{}</th><td class=\"muted\">gold</td><td>{}</td></tr>\n",
            systems.size() + 1, sentence + 1, markedSentence(first, mode, sentence, first.gold));
        for (const ScoredTagger& system : systems) {
            body += fmt::format("<tr><td class=\"muted\">{}</td><td>{}</td></tr>\n", escapeHtml(system.name),
                                markedSentence(*system.tagged, mode, sentence, system.tagged->predicted));
        }
    }
    return htmlPage("Taggers compared", kTaggingStyle, body + "</table>\n");
}

} // namespace loupe
