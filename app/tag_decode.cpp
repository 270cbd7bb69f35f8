#include "app/subcommands.h"
#include "app/tagged_sentences.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/jobs/tagging/tagging_json.h"

#include <cmath>
#include <ranges>

namespace loupe {
namespace {

void printDecoded(const TaggedText& tagged, const TaggingRequest& request, const Assumptions& assumptions) {
    const SpanMode mode = tagged.modeFor(request.isStrict);
    printLine(fmt::format("{} of {}; {}, {}", formatCount(tagged.size(), "sequence"),
                          formatCount(std::ssize(tagged.tags.tags), "tag"), tagged.tags.schemeTitle(),
                          kSpanModeNames.at(static_cast<std::size_t>(mode))));
    printAssumptions(assumptions.all(), "  ");
    printLine();
    std::optional<CrfDecoder> decoder =
        tagged.crf && request.best > 1 ? std::optional<CrfDecoder>(*tagged.crf) : std::nullopt;
    for (std::int64_t sequence = 0; sequence < tagged.size(); ++sequence) {
        printLine(fmt::format("{}  {}", sequence, sentenceWithSpans(tagged, sequence, mode)));
        const double logPartition = decoder ? decoder->marginalise(tagged.emissionsOf(sequence)) : 0;
        for (const ScoredPath& path :
             decoder ? bestPathsOf(tagged, sequence, request.best, *decoder) : std::vector<ScoredPath>()) {
            printLine(printable(fmt::format(
                "   {:9.3f} {:5.1f}%  {}", path.score, 100 * std::exp(path.score - logPartition),
                fmt::join(path.tags | std::views::transform([&](TagId tag) { return tagged.tags[tag].name; }),
                          " "))));
        }
    }
}

} // namespace

ExitStatus tagDecodeInTerminal(const TaggingRequest& given, bool asJson) {
    TaggingRequest request = given;
    request.decoding = asJson ? TaggingRequest::Decoding::WhatScoresNeed : TaggingRequest::Decoding::Paths;
    const Progress progress = terminalProgress();
    const TaggingResult result = run(request, {}, progress);
    if (result.failure) {
        throw Error(*result.failure);
    }
    blaming(request.scores, [&] {
        result.assumptions.refuseUnusedOverrides();
        const TaggedText& tagged = *result.tagged;
        const auto scores = tagged.gold.empty()
                                ? std::nullopt
                                : std::optional(scoreSpans(tagged, request.isStrict, progress));
        writeOutput(result, progress);
        printWarnings(tagged.warnings);
        if (asJson) {
            writeDecodedJson(result, scores, progress, printText);
            return;
        }
        printDecoded(tagged, request, result.assumptions);
        if (scores) {
            printLine();
            printSpanScores(tagged, *scores);
        }
    });
    return Done;
}

} // namespace loupe
