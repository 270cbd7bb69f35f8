#pragma once

#include "core/batch/building/collator.h"

namespace loupe {

/// How much of a whole data set's batches is padding, and what truncation cuts.
struct PaddingReport {
    struct Bin {
        std::int64_t shortest = 0;
        std::int64_t longest = 0;
        std::int64_t count = 0;
        std::int64_t example = -1; ///< the first sequence in it

        std::string title() const {
            return shortest == longest ? std::to_string(shortest)
                                       : fmt::format("{} to {}", shortest, longest);
        }
    };
    struct Ordering {
        std::string_view id;
        std::string_view title;
        std::string method;
        double padding = 0;
    };

    std::int64_t sequences = 0;
    std::int64_t tokens = 0; ///< these and the lengths are before truncation
    std::int64_t median = 0;
    std::int64_t percentile99 = 0;
    std::int64_t longest = 0;
    std::vector<Bin> histogram;
    std::int64_t truncatedSequences = 0;
    std::int64_t truncatedTokens = 0;
    std::int64_t answers = 0;
    std::int64_t truncatedAnswers = 0; ///< these lose their closing token,
    std::int64_t lostAnswers = 0;      ///< and these, among them, everything
    std::int64_t packedWidth = 0;
    std::vector<Ordering> orderings;
};

PaddingReport reportPadding(const Collator& collator, const Progress& progress = {});

std::string describeLengths(const PaddingReport& report);
std::string describeTruncation(const PaddingReport& report);

} // namespace loupe
