#include "core/base/vectorised.h"
#include "core/tagging/crf.h"

#include <algorithm>
#include <functional>

namespace loupe {
namespace {

LOUPE_VECTORISED void fillBestScores(const Crf& crf, std::span<const float> emissions, double* best) {
    const std::size_t tags = crf.tags;
    for (std::size_t tag = 0; tag < tags; ++tag) {
        best[tag] = crf.start[tag] + emissions[tag];
    }
    for (std::size_t at = tags; at < emissions.size(); at += tags) {
        double* current = best + at;
        std::fill_n(current, tags, kImpossible);
        for (std::size_t from = 0; from < tags; ++from) {
            const double before = best[at - tags + from];
            const double* moves = &crf.moves[from * tags];
#pragma omp simd
            for (std::size_t to = 0; to < tags; ++to) {
                const double score = before + moves[to];
                current[to] = score > current[to] ? score : current[to];
            }
        }
        for (std::size_t to = 0; to < tags; ++to) {
            current[to] += emissions[at + to];
        }
    }
}

/// Every path is a better one's ending, one other tag before that, and then the best way back to the start.
class PathFinder {
public:
    PathFinder(const Crf& crf, std::span<const double> best, std::size_t count)
        : m_crf(crf), m_best(best), m_steps(best.size() / crf.tags), m_count(count) {}

    std::vector<ScoredPath> find() {
        ScoredPath first{std::vector<TagId>(m_steps)};
        for (std::size_t tag = 0; tag < m_crf.tags; ++tag) {
            first.score = std::max(first.score, scoreOf(first, m_steps - 1, tag));
        }
        if (first.score > kImpossible) {
            complete(first, m_steps);
        }
        while (m_paths.size() < m_count && !m_detours.empty()) {
            const auto [score, detour] = *m_detours.begin();
            m_detours.erase(m_detours.begin());
            ScoredPath path{m_paths[detour.parent].tags, score};
            path.tags[detour.step] = detour.tag;
            complete(std::move(path), detour.step);
        }
        return std::move(m_paths);
    }

private:
    struct Detour {
        std::size_t parent;
        std::size_t step;
        TagId tag;
    };

    double scoreOf(const ScoredPath& path, std::size_t step, std::size_t tag) const {
        return m_best[(step * m_crf.tags) + tag] +
               (step + 1 == m_steps ? m_crf.end[tag] : m_crf.move(tag, path.tags[step + 1]));
    }

    /// Chooses the steps before `fixed`.
    void complete(ScoredPath path, std::size_t fixed) {
        const std::size_t wanted = m_count - m_paths.size() - 1;
        for (std::size_t step = fixed; step-- > 0;) {
            double highest = kImpossible;
            for (std::size_t tag = 0; tag < m_crf.tags; ++tag) {
                if (const double score = scoreOf(path, step, tag); score > highest) {
                    highest = score;
                    path.tags[step] = static_cast<TagId>(tag);
                }
            }
            for (std::size_t tag = 0; tag < m_crf.tags && wanted > 0; ++tag) {
                const double score = path.score - (highest - scoreOf(path, step, tag));
                if (tag != path.tags[step] &&
                    score > (m_detours.size() < wanted ? kImpossible : m_detours.rbegin()->first)) {
                    m_detours.emplace(score, Detour{m_paths.size(), step, static_cast<TagId>(tag)});
                    m_detours.erase(m_detours.size() > wanted ? std::prev(m_detours.end()) : m_detours.end(),
                                    m_detours.end());
                }
            }
        }
        m_paths.push_back(std::move(path));
    }

    const Crf& m_crf;
    std::span<const double> m_best;
    std::size_t m_steps;
    std::size_t m_count;
    std::vector<ScoredPath> m_paths;
    std::multimap<double, Detour, std::greater<>> m_detours;
};

} // namespace

std::vector<ScoredPath> CrfDecoder::bestPaths(std::span<const float> emissions, std::size_t count) {
    m_best.resize(emissions.size());
    fillBestScores(m_crf, emissions, m_best.data());
    return PathFinder(m_crf, m_best, count).find();
}

} // namespace loupe
