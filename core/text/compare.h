#pragma once

#include "core/text/input/corpus.h"
#include "core/text/metrics/metrics.h"

namespace loupe {

/// A measure over a whole corpus.
struct CorpusScore {
    double value = 0;
    /// Means over segments, for a measure whose value is the mean F.
    double precision = 0;
    double recall = 0;
};

struct SystemScores {
    /// For each segment: n-grams by order against the first reference, then each measure's counts.
    std::vector<Overlap> counts;
    std::vector<OverlapSum> sums;
    std::vector<CorpusScore> scores; ///< by measure
};

struct Comparison {
    std::shared_ptr<const Corpus> corpus;
    CompareOptions options;
    std::vector<Measure> measures;
    std::size_t width = 0; ///< counts in a segment
    std::vector<SystemScores> systems;
    std::vector<std::string> warnings;
    const Tokenizer* betterTokenizer = nullptr;

    std::size_t size() const { return corpus->size(); }

    std::span<const Overlap> countsOf(std::size_t system, std::size_t segment) const {
        return std::span(systems[system].counts).subspan(segment * width, width);
    }

    std::span<const OverlapSum> sumsOf(std::size_t system, const Measure& measure) const {
        return std::span(systems[system].sums).subspan(measure.first, measure.width);
    }

    double sentenceScore(std::size_t system, std::size_t segment, const Measure& measure) const;
};

Comparison compareTexts(std::shared_ptr<const Corpus> corpus, const CompareOptions& options,
                        const Progress& progress = {});

/// Every measure over some of the segments, as if they were the corpus.
class ScoreAccumulator {
public:
    explicit ScoreAccumulator(const Comparison& comparison);

    void add(std::span<const Overlap> counts, std::uint32_t times = 1);

    std::uint64_t segments() const { return m_segments; }
    const std::vector<OverlapSum>& sums() const { return m_sums; }
    double score(std::size_t measure) const;

private:
    const Comparison* m_comparison;
    std::uint64_t m_segments = 0;
    std::vector<OverlapSum> m_sums;
    std::vector<double> m_summedF;
};

} // namespace loupe
