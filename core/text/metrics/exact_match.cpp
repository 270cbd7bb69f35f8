#include "core/text/metrics/metrics.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

bool isSameText(CodePointView first, CodePointView second, bool ignoresCase) {
    first = withoutLeadingSpace(withoutTrailingSpace(first));
    second = withoutLeadingSpace(withoutTrailingSpace(second));
    if (!ignoresCase) {
        return first == second;
    }
    std::array lower{CodePoints(first), CodePoints(second)};
    std::ranges::for_each(lower, makeLowerCase);
    return lower[0] == lower[1];
}

void countExactMatch(Segment& segment, std::span<Overlap> out) {
    const std::span<const CodePoints> texts = segment.texts();
    const bool matches = std::ranges::any_of(texts.subspan(1), [&](const CodePoints& reference) {
        return isSameText(texts.front(), reference, segment.options().lowercase);
    });
    out[0] = {1, 1, matches ? 1U : 0U};
}

double shareOfMatches(std::span<const OverlapSum> counts, const CompareOptions& /*options*/,
                      Level /*level*/) {
    return counts[0].recall();
}

std::vector<Measure> exactMatchMeasures(const CompareOptions& options, std::string_view references) {
    return {{.id = "exact-match",
             .title = "Exact",
             .formula = shareOfMatches,
             .signature = fmt::format("nrefs:{}|{}", references, caseSignature(options))}};
}

} // namespace

Metric exactMatchMetric() {
    return {"exact-match", exactMatchMeasures, countExactMatch};
}

} // namespace loupe
