#include "core/text/metrics/metrics.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

/// Its `matched` counts edits.
void countEdits(Segment& segment, std::span<Overlap> out) {
    const SymbolTexts& words = segment.symbols(Unit::WerWord);
    out[0].candidate = words.candidate().size();
    out[0].reference = words.reference(0).size();
    out[0].matched = segment.alignerFor(Unit::WerWord).editDistance(words.reference(0), words.candidate());
}

/// Against an empty reference, jiwer gives the number of insertions.
double errorRateOf(std::span<const OverlapSum> counts, const CompareOptions& /*options*/, Level /*level*/) {
    return static_cast<double>(counts[0].matched) / std::max(static_cast<double>(counts[0].reference), 1.0);
}

std::vector<Measure> werMeasures(const CompareOptions& options, std::string_view /*references*/) {
    return {{.id = "wer",
             .title = "WER",
             .formula = errorRateOf,
             .lowerIsBetter = true,
             .signature = fmt::format("nrefs:1|{}", caseSignature(options))}};
}

} // namespace

Metric werMetric() {
    return {"wer", werMeasures, countEdits};
}

} // namespace loupe
