#pragma once

#include "core/tagging/tag_set.h"

#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace loupe {

inline constexpr double kImpossible = -std::numeric_limits<double>::infinity();

/// A linear-chain CRF. A path's score is start + its emissions + its moves + end.
struct Crf {
    std::size_t tags = 0;
    std::vector<double> moves; ///< [from, to]
    std::vector<double> start;
    std::vector<double> end;

    /// One in which the emissions alone decide.
    static Crf neutral(std::size_t tags) {
        return {tags, std::vector<double>(tags * tags), std::vector<double>(tags), std::vector<double>(tags)};
    }
    double move(std::size_t from, std::size_t to) const { return moves[(from * tags) + to]; }
    /// With every move that the scheme forbids made impossible.
    Crf constrainedTo(const TagSet& set) const;
};

struct ScoredPath {
    std::vector<TagId> tags;
    double score = kImpossible;
};

/// Works for one thread, and reuses its buffers. Emissions are [steps, tags], with one step or more.
class CrfDecoder {
public:
    explicit CrfDecoder(const Crf& crf);

    /// The best first, and ties towards the lowest tags. There are fewer if the rest are impossible.
    std::vector<ScoredPath> bestPaths(std::span<const float> emissions, std::size_t count);
    /// Returns log Z, and leaves the marginals [steps, tags]. Some path must be possible.
    double marginalise(std::span<const float> emissions);
    std::span<const double> marginals() const { return m_alpha; }

private:
    std::optional<double> marginaliseScaled(std::span<const float> emissions);
    double marginaliseInLogs(std::span<const float> emissions);

    const Crf& m_crf;
    double m_highestMove;
    std::vector<double> m_weights;         ///< exp(move − highest), [from, to]
    std::vector<double> m_weightsBackward; ///< [to, from]
    std::vector<double> m_best;
    std::vector<double> m_alpha;
    std::vector<double> m_factors;
    std::vector<double> m_scales;
};

} // namespace loupe
