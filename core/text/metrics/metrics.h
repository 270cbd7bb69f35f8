#pragma once

#include "core/text/counting/segment.h"

namespace loupe {

enum class Level { Corpus, Sentence };

/// One figure that a metric gives, such as BLEU or ROUGE-L.
struct Measure {
    using Formula = double (*)(std::span<const OverlapSum>, const CompareOptions&, Level);

    std::string id;
    std::string title;
    /// Of its summed counts. Without one, the measure is the mean over segments of its one count's F.
    Formula formula = nullptr;
    std::size_t width = 1; ///< how many counts it has in each segment
    double scale = 1;      ///< 100 where the reference tool gives per cent
    bool lowerIsBetter = false;
    /// The settings that it depends on, in sacreBLEU's notation.
    std::string signature;

    std::string metric;
    std::size_t first = 0; ///< where its counts begin among a segment's

    std::string format(double score) const;
};

struct Metric {
    std::string_view id;
    /// `references` is their number, or "var".
    std::vector<Measure> (*measures)(const CompareOptions&, std::string_view references);
    /// Fills in the counts of those measures, one after another.
    void (*count)(Segment&, std::span<Overlap>);
};

std::span<const Metric> metricTable();

Metric bleuMetric();
Metric chrfMetric();
Metric chrfPlusPlusMetric();
Metric rougeMetric();
Metric skipBigramMetric();
Metric werMetric();
Metric exactMatchMetric();

/// BLEU's counts are by order; the unigrams' `reference` is the length that the brevity penalty takes.
double brevityPenalty(const OverlapSum& unigrams);

std::string_view caseSignature(const CompareOptions& options);
std::string rougeSignature(const CompareOptions& options, std::string_view references);

} // namespace loupe
