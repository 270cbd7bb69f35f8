#include "core/text/metrics/metrics.h"

namespace loupe {
namespace {

/// The hits of ROUGE-Lsum: each reference sentence's words that lie in its longest common subsequence with
/// any candidate sentence, while the candidate has a copy left.
std::uint32_t unionOfCommon(std::span<const SymbolView> reference, std::span<const SymbolView> candidate,
                            std::size_t vocabulary, Aligner& aligner) {
    std::vector<std::vector<std::size_t>> sentencesWith(vocabulary); // one entry for each copy
    for (std::size_t sentence = 0; sentence < candidate.size(); ++sentence) {
        for (const SymbolId word : candidate[sentence]) {
            sentencesWith[word].push_back(sentence);
        }
    }
    std::vector<std::size_t> used(vocabulary);
    std::vector<const SymbolView*> alignedWith(candidate.size());
    std::vector<bool> marks;
    std::uint32_t hits = 0;
    for (const SymbolView& sentence : reference) {
        marks.assign(sentence.size(), false);
        for (std::size_t at = 0; at < sentence.size(); ++at) {
            // Only a sentence that has this word can mark it, and one is enough.
            const std::vector<std::size_t>& others = sentencesWith[sentence[at]];
            const bool hasCopyLeft = used[sentence[at]] < others.size();
            for (auto other = others.begin(); hasCopyLeft && !marks[at] && other != others.end(); ++other) {
                if (std::exchange(alignedWith[*other], &sentence) != &sentence) {
                    aligner.markCommon(sentence, candidate[*other], marks);
                }
            }
            if (hasCopyLeft && marks[at]) {
                ++used[sentence[at]];
                ++hits;
            }
        }
    }
    return hits;
}

/// With rouge-score's rounding, so that ties between references fall the same way.
double roundedF(const Overlap& counts) {
    const double precision = counts.precision();
    const double recall = counts.recall();
    return counts.matched == 0 ? 0 : 2 * precision * recall / (precision + recall);
}

void countRouge(Segment& segment, std::span<Overlap> out) {
    const SymbolTexts& words = segment.symbols(Unit::RougeWord);
    const NgramCounts& ngrams = segment.ngrams(Unit::RougeWord, 2);
    Aligner& aligner = segment.alignerFor(Unit::RougeWord);
    std::vector<SymbolView> candidate;
    std::vector<SymbolView> reference;
    segment.splitSentences(0, candidate);
    for (std::size_t index = 0; index < words.referenceCount(); ++index) {
        const NgramCounts::ByOrder& byOrder = ngrams.byReference[index];
        Overlap common = byOrder[0];
        common.matched = aligner.commonLength(words.reference(index), words.candidate());
        Overlap bySentence = common;
        segment.splitSentences(index + 1, reference);
        if (candidate.size() > 1 || reference.size() > 1) {
            bySentence.matched = unionOfCommon(reference, candidate, words.vocabulary, aligner);
        }
        for (auto best = out.begin(); const Overlap& counts : {byOrder[0], byOrder[1], common, bySentence}) {
            *best = index == 0 || roundedF(counts) > roundedF(*best) ? counts : *best;
            ++best;
        }
    }
}

std::vector<Measure> rougeMeasures(const CompareOptions& options, std::string_view references) {
    std::vector<Measure> measures;
    for (const std::string kind : {"1", "2", "L", "Lsum"}) {
        measures.push_back({.id = "rouge" + kind,
                            .title = "ROUGE-" + kind,
                            .signature = rougeSignature(options, references)});
    }
    return measures;
}

} // namespace

Metric rougeMetric() {
    return {"rouge", rougeMeasures, countRouge};
}

} // namespace loupe
