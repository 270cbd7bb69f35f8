#include "core/text/metrics/metrics.h"

#include <fmt/format.h>

namespace loupe {

std::string Measure::format(double score) const {
    return fmt::format("{:.{}f}", score, scale > 1 ? 2 : 4);
}

std::span<const Metric> metricTable() {
    static const std::array kMetrics{bleuMetric(),       chrfMetric(), chrfPlusPlusMetric(), rougeMetric(),
                                     skipBigramMetric(), werMetric(),  exactMatchMetric()};
    return kMetrics;
}

std::string_view caseSignature(const CompareOptions& options) {
    return options.lowercase ? "case:lc" : "case:mixed";
}

std::string rougeSignature(const CompareOptions& options, std::string_view references) {
    return fmt::format("nrefs:{}|tok:{}|stem:{}", references, options.asciiRouge ? "ascii" : "unicode",
                       options.stem ? "yes" : "no");
}

} // namespace loupe
