#pragma once

#include "core/text/analysis/chart_data.h"
#include "core/text/analysis/tokenized_text.h"

#include <variant>

namespace loupe {

/// Sentences in which this side has n-grams without a partner, or has this one without.
struct WithUnmatched {
    Side side = Side::Candidate;
    std::optional<Ngram> ngram;
};

/// Sentences in which either side has it.
struct WithNgram {
    Ngram ngram;
};

/// Sentences whose record has this value in a field.
struct WithValue {
    std::string field;
    std::string value;
};

using SentenceFilter =
    std::variant<std::monostate, WithUnmatched, WithNgram, PointPlace, LengthRange, WithValue>;

enum class SentenceKey { Number, Score, Gap, Precision, Recall };

/// What the charts and the list are about.
struct TextFocus {
    std::size_t system = 0;
    std::optional<std::size_t> rival; ///< the gap is the system's score less this one's
    std::size_t measure = 0;
    std::size_t order = 1;
};

struct SentenceQuery {
    SentenceFilter filter;
    std::string
        search; ///< a regular expression for the candidate, the reference or the source, in any letter case
    SentenceKey sortedBy = SentenceKey::Number;
    bool descending = false;
};

double sentenceValue(const Comparison& comparison, const TextFocus& focus, SentenceKey key,
                     std::size_t segment);

std::vector<std::uint32_t> selectSentences(const Comparison& comparison, const TextFocus& focus,
                                           const SentenceQuery& query, const Progress& progress = {});

/// As in: with "of the" missed. Empty for no filter.
std::string describeFilter(const SentenceFilter& filter, std::size_t order);

} // namespace loupe
