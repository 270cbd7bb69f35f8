#include "core/text/compare.h"

#include "core/base/lists.h"
#include "core/base/parallel.h"
#include "core/text/debris.h"
#include "core/text/suitability.h"

#include <algorithm>
#include <array>

namespace loupe {
namespace {

constexpr std::size_t kWidestMeasure = 8;

/// A metric, and where its counts lie among a segment's.
struct Counting {
    const Metric* metric;
    std::size_t first;
};

std::string countReferences(const Corpus& corpus) {
    for (const NamedText& reference : corpus.references) {
        for (std::size_t segment = 0; segment < corpus.size(); ++segment) {
            if (!reference.segments->has(segment)) {
                return "var";
            }
        }
    }
    return std::to_string(corpus.references.size());
}

std::vector<Counting> planMeasures(Comparison& comparison, bool isUnspaced) {
    const std::vector<std::string>& asked = comparison.options.metrics;
    const std::string references = countReferences(*comparison.corpus);
    std::vector<Counting> plan;
    comparison.width = comparison.options.orders;
    for (const Metric& metric : metricTable()) {
        if (asked.empty() ? isUnspaced && metric.id == "wer" : std::ranges::count(asked, metric.id) == 0) {
            continue;
        }
        plan.push_back({&metric, comparison.width});
        for (Measure& measure : metric.measures(comparison.options, references)) {
            measure.metric = metric.id;
            measure.first = std::exchange(comparison.width, comparison.width + measure.width);
            measure.signature += debrisSignature(*comparison.corpus) + "|tensorloupe:" TENSORLOUPE_VERSION;
            comparison.measures.push_back(std::move(measure));
        }
    }
    return plan;
}

void countSystem(Comparison& comparison, std::size_t system, const std::vector<Counting>& plan,
                 const Progress& progress) {
    const Corpus& corpus = *comparison.corpus;
    const std::size_t orders = comparison.options.orders;
    std::vector<Overlap>& all = comparison.systems[system].counts;
    all.resize(corpus.size() * comparison.width);
    forEachRun(corpus.size(), comparison.options.threads, progress, "Scoring " + corpus.systems[system].name,
               [&](std::size_t begin, std::size_t end) {
                   Segment segment(comparison.options, progress);
                   std::vector<std::string_view> texts;
                   for (std::size_t index = begin; index < end; ++index) {
                       texts.assign(1, corpus.candidate(system, index));
                       for (const NamedText& reference : corpus.references) {
                           if (reference.segments->has(index)) {
                               texts.push_back((*reference.segments)[index]);
                           }
                       }
                       segment.load(texts);
                       const std::span counts =
                           std::span(all).subspan(index * comparison.width, comparison.width);
                       std::copy_n(segment.ngrams(Unit::Token, orders).byReference.front().begin(), orders,
                                   counts.begin());
                       for (const auto& [metric, first] : plan) {
                           metric->count(segment, counts.subspan(first));
                       }
                   }
               });
}

/// In the segments' order, so that the number of threads cannot change a last digit.
void sumSystem(Comparison& comparison, std::size_t system) {
    ScoreAccumulator whole(comparison);
    std::vector<CorpusScore> scores(comparison.measures.size());
    for (std::size_t segment = 0; segment < comparison.size(); ++segment) {
        const std::span counts = comparison.countsOf(system, segment);
        whole.add(counts);
        for (auto score = scores.begin(); const Measure& measure : comparison.measures) {
            score->precision += counts[measure.first].precision();
            (score++)->recall += counts[measure.first].recall();
        }
    }
    const auto segments = static_cast<double>(comparison.size());
    for (std::size_t measure = 0; measure < scores.size(); ++measure) {
        scores[measure] = {whole.score(measure), scores[measure].precision / segments,
                           scores[measure].recall / segments};
    }
    comparison.systems[system].sums = whole.sums();
    comparison.systems[system].scores = std::move(scores);
}

} // namespace

double Comparison::sentenceScore(std::size_t system, std::size_t segment, const Measure& measure) const {
    const std::span counts = countsOf(system, segment).subspan(measure.first, measure.width);
    if (measure.formula == nullptr) {
        return counts.front().f();
    }
    std::array<OverlapSum, kWidestMeasure> wide;
    for (std::size_t part = 0; part < counts.size(); ++part) {
        wide.at(part) = {counts[part].candidate, counts[part].reference, counts[part].matched};
    }
    return measure.formula(std::span(wide).first(counts.size()), options, Level::Sentence);
}

Comparison compareTexts(std::shared_ptr<const Corpus> corpus, const CompareOptions& options,
                        const Progress& progress) {
    if (!options.keepsDebris) {
        corpus = std::make_shared<Corpus>(withoutDebris(*corpus));
    }
    const Suitability verdict = judgeSuitability(*corpus, options);
    Comparison comparison{
        .corpus = std::move(corpus), .options = options, .betterTokenizer = verdict.betterTokenizer};
    comparison.warnings = verdict.warnings;
    append(comparison.warnings, comparison.corpus->warnings);
    const std::vector<Counting> plan = planMeasures(comparison, verdict.isUnspaced);
    comparison.systems.resize(comparison.corpus->systems.size());
    for (std::size_t system = 0; system < comparison.systems.size(); ++system) {
        blaming(comparison.corpus->systems[system].file,
                [&] { countSystem(comparison, system, plan, progress); });
        sumSystem(comparison, system);
    }
    return comparison;
}

ScoreAccumulator::ScoreAccumulator(const Comparison& comparison)
    : m_comparison(&comparison), m_sums(comparison.width), m_summedF(comparison.measures.size()) {}

void ScoreAccumulator::add(std::span<const Overlap> counts, std::uint32_t times) {
    m_segments += times;
    for (std::size_t part = 0; part < counts.size(); ++part) {
        m_sums[part].candidate += std::uint64_t{times} * counts[part].candidate;
        m_sums[part].reference += std::uint64_t{times} * counts[part].reference;
        m_sums[part].matched += std::uint64_t{times} * counts[part].matched;
    }
    for (auto summed = m_summedF.begin(); const Measure& measure : m_comparison->measures) {
        *summed++ += measure.formula == nullptr ? times * counts[measure.first].f() : 0;
    }
}

double ScoreAccumulator::score(std::size_t measure) const {
    const Measure& of = m_comparison->measures[measure];
    return of.formula == nullptr ? m_summedF[measure] / static_cast<double>(m_segments)
                                 : of.formula(std::span(m_sums).subspan(of.first, of.width),
                                              m_comparison->options, Level::Corpus);
}

} // namespace loupe
