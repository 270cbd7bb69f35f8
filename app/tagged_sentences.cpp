#include "app/tagged_sentences.h"

#include "app/terminal.h"
#include "core/base/text.h"
#include "core/tagging/exports.h"

#include <cmath>

namespace loupe {

void printSpanScores(const TaggedText& tagged, const SpanScores& scores) {
    printLine(fmt::format("{}, {}: {} with {}, accuracy {:.2f}", tagged.tags.schemeTitle(),
                          kSpanModeNames.at(static_cast<std::size_t>(scores.mode)),
                          formatCount(tagged.size(), "sentence"), formatCount(scores.tokens, "token"),
                          100 * scores.accuracy));
    printTable(scoreRows(tagged, scores), "lrrrrrr", "  ");
    printLine(
        fmt::format("Errors: {} missed, {} spurious, {} of the wrong type, {} with a wrong boundary; {}",
                    scores.outcomes[1], scores.outcomes[2], scores.outcomes[3], scores.outcomes[4],
                    formatCount(scores.illFormedPredictions, "ill-formed tag")));
}

std::string sentenceWithSpans(const TaggedText& tagged, std::int64_t sentence, SpanMode mode,
                              std::vector<TagId> TaggedText::* side) {
    const std::span<const TagId> path = tagged.of(tagged.*side, sentence);
    std::vector<std::string> parts;
    if (tagged.tokens.empty()) {
        std::ranges::transform(path, std::back_inserter(parts),
                               [&](TagId tag) { return tagged.tags[tag].name; });
        return printable(fmt::format("{}", fmt::join(parts, " ")));
    }
    const std::span<const TextRun> tokens = tagged.of(tagged.tokens, sentence);
    std::uint32_t done = tagged.sentences[sentence].begin;
    for (const TagSpan span : spansOf(path, tagged.tags, mode)) {
        const std::string text = tagged.textOf(sentence, span.begin, span.end);
        const float confidence = tagged.confidenceOf(tagged.of(tagged.confidence, sentence), span);
        const std::string label = tagged.typeName(span.type) +
                                  (std::isnan(confidence) ? "" : fmt::format(":{:.0f}%", 100 * confidence));
        parts.emplace_back(mode == SpanMode::Words && !parts.empty()
                               ? " "
                               : tagged.view({done, std::max(done, tokens[span.begin].begin)}));
        parts.push_back(mode == SpanMode::Words ? fmt::format("{}/{}", text, label)
                                                : fmt::format("[{}]({})", text, label));
        done = tokens[span.end - 1].end;
    }
    return printable(
        fmt::format("{}{}", fmt::join(parts, ""), tagged.view({done, tagged.sentences[sentence].end})));
}

} // namespace loupe
