#pragma once

#include "core/tagging/span_scores.h"
#include "core/text/bootstrap.h"

namespace loupe {

struct ScoredTagger {
    std::string name;
    std::shared_ptr<const TaggedText> tagged;
    SpanScores scores;
    std::string file;
    std::string model; ///< empty where the file has the predictions
};

/// Systems on the same sentences, each against the first.
struct TaggerComparison {
    std::vector<Resampled> resampled;  ///< of the micro F1
    std::vector<Integers> differing;   ///< the sentences whose spans differ from the first system's
    std::vector<std::string> verdicts; ///< empty for the first
    std::vector<std::string> warnings;
};

/// Names that tell the files apart.
std::vector<std::string> taggerNames(const std::vector<std::string>& files);

/// Empty if they have the same sentences with the same gold spans.
std::string whyNotComparable(std::span<const ScoredTagger> systems);

/// By the paired bootstrap over sentences. They must be comparable.
TaggerComparison compareTaggers(std::span<const ScoredTagger> systems, const BootstrapOptions& options,
                                const Progress& progress = {});

Integers differingSentences(const ScoredTagger& first, const ScoredTagger& second);

} // namespace loupe
