#include "core/checkpoint/name_matching.h"

#include "core/base/text.h"
#include "core/checkpoint/state_dict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace loupe {
namespace {

constexpr std::size_t kUnmatched = SIZE_MAX;
using Prefixes = std::pair<std::string, std::string>;

/// Without the wrappers that compiling and sharding put at any depth, and with one kind of separator.
std::string comparableName(std::string name) {
    for (const std::string_view wrapper :
         {"_orig_mod.", "_fsdp_wrapped_module.", "_checkpoint_wrapped_module."}) {
        for (auto at = name.find(wrapper); at != std::string::npos; at = name.find(wrapper, at)) {
            name.erase(at, wrapper.size());
        }
    }
    std::ranges::replace(name, '/', '.');
    return name;
}

/// What is left of two names without the parts that they end in.
Prefixes beforeSharedEnding(std::string_view a, std::string_view b) {
    auto left = split(a, ".");
    auto right = split(b, ".");
    for (; !left.empty() && !right.empty() && left.back() == right.back();
         left.pop_back(), right.pop_back()) {
    }
    const auto joined = [](const auto& parts) {
        return parts.empty() ? std::string() : fmt::format("{}.", fmt::join(parts, "."));
    };
    return {joined(left), joined(right)};
}

class Matcher {
public:
    Matcher(const std::vector<NamedTensor>& a, const std::vector<NamedTensor>& b)
        : m_a(a), m_b(b), m_partner(a.size(), kUnmatched), m_taken(b.size()) {}

    NameMatching match() {
        NameMatching matching;
        pairEqualNames();
        if (m_a.size() == 1 && m_b.size() == 1 && (m_a[0].name.empty() || m_b[0].name.empty())) {
            pair(0, 0);
        }
        if (const auto prefixes = bestPrefixes(matching.isAmbiguous)) {
            for (const auto& [inA, inB] : pairsUnder(*prefixes)) {
                pair(inA, inB);
                if (!matching.prefixes) { // as the files spell them
                    const auto [left, right] = std::mismatch(m_a[inA].name.rbegin(), m_a[inA].name.rend(),
                                                             m_b[inB].name.rbegin(), m_b[inB].name.rend());
                    const std::size_t shared =
                        std::min<std::size_t>(left - m_a[inA].name.rbegin(),
                                              comparableName(m_a[inA].name).size() - prefixes->first.size());
                    matching.prefixes = {m_a[inA].name.substr(0, m_a[inA].name.size() - shared),
                                         m_b[inB].name.substr(0, m_b[inB].name.size() - shared)};
                }
            }
        }
        for (std::size_t inA = 0; inA < m_a.size(); ++inA) {
            if (m_partner[inA] == kUnmatched) {
                matching.onlyInA.push_back(inA);
            } else {
                matching.pairs.emplace_back(inA, m_partner[inA]);
            }
        }
        for (std::size_t inB = 0; inB < m_b.size(); ++inB) {
            if (!m_taken[inB]) {
                matching.onlyInB.push_back(inB);
            }
        }
        return matching;
    }

private:
    void pair(std::size_t inA, std::size_t inB) {
        m_partner[inA] = inB;
        m_taken[inB] = true;
    }

    void pairEqualNames() {
        for (const bool exactly : {true, false}) {
            std::multimap<std::string, std::size_t> waiting;
            for (std::size_t inB = 0; inB < m_b.size(); ++inB) {
                if (!m_taken[inB]) {
                    waiting.emplace(exactly ? m_b[inB].name : comparableName(m_b[inB].name), inB);
                }
            }
            for (std::size_t inA = 0; inA < m_a.size(); ++inA) {
                if (m_partner[inA] != kUnmatched) {
                    continue;
                }
                std::string name = exactly ? m_a[inA].name : comparableName(m_a[inA].name);
                if (const auto found = waiting.lower_bound(name);
                    found != waiting.end() && found->first == name) {
                    pair(inA, waiting.extract(found).mapped());
                } else if (!exactly) {
                    m_leftInA.emplace_back(std::move(name), inA);
                }
            }
            m_leftInB = std::move(waiting);
        }
    }

    std::vector<std::pair<std::size_t, std::size_t>> pairsUnder(const Prefixes& prefixes) const {
        std::vector<std::pair<std::size_t, std::size_t>> pairs;
        for (const auto& [name, inA] : m_leftInA) {
            const auto found = name.starts_with(prefixes.first)
                                   ? m_leftInB.find(prefixes.second + name.substr(prefixes.first.size()))
                                   : m_leftInB.end();
            if (found != m_leftInB.end() && m_partner[inA] == kUnmatched && !m_taken[found->second]) {
                pairs.emplace_back(inA, found->second);
            }
        }
        return pairs;
    }

    /// Some of A's names each propose the prefixes that set them apart from the names in B that end most
    /// alike.
    std::set<Prefixes> candidatePrefixes() const {
        constexpr std::size_t kSampled = 24;
        constexpr std::ptrdiff_t kNeighbours = 3;
        std::vector<std::string> backwards;
        for (const auto& [name, inB] : m_leftInB) {
            if (!isTrainingState(m_b[inB].name)) {
                backwards.emplace_back(name.rbegin(), name.rend());
            }
        }
        std::ranges::sort(backwards);
        std::vector<std::string> weights;
        for (const auto& [name, inA] : m_leftInA) {
            if (!isTrainingState(m_a[inA].name)) {
                weights.push_back(name);
            }
        }
        std::set<Prefixes> candidates;
        for (std::size_t at = 0; at < weights.size(); at += 1 + weights.size() / kSampled) {
            const std::ptrdiff_t place =
                std::ranges::lower_bound(backwards, std::string(weights[at].rbegin(), weights[at].rend())) -
                backwards.begin();
            for (auto near = std::max<std::ptrdiff_t>(place - kNeighbours, 0);
                 near < std::min(place + kNeighbours, std::ssize(backwards)); ++near) {
                candidates.insert(beforeSharedEnding(
                    weights[at], std::string(backwards[near].rbegin(), backwards[near].rend())));
            }
        }
        return candidates;
    }

    /// A prefix must account for more of the weights than equal names do. Otherwise a new head would pass
    /// for the old one.
    std::optional<Prefixes> bestPrefixes(bool& isAmbiguous) const {
        std::int64_t equal = 0;
        for (std::size_t inA = 0; inA < m_a.size(); ++inA) {
            equal += m_partner[inA] != kUnmatched && !isTrainingState(m_a[inA].name) ? 1 : 0;
        }
        std::optional<Prefixes> best;
        std::pair<std::int64_t, int> bestScore{equal, INT_MAX};
        for (const Prefixes& candidate : candidatePrefixes()) {
            const auto pairs = pairsUnder(candidate);
            const std::int64_t fitting = std::ranges::count_if(pairs, [&](const auto& each) {
                return m_a[each.first].tensor->shape == m_b[each.second].tensor->shape;
            });
            const std::pair score(fitting,
                                  -int{isSecondCopy(candidate.first)} - int{isSecondCopy(candidate.second)});
            const bool onlyAdds =
                contains(candidate.first, candidate.second) || contains(candidate.second, candidate.first);
            const bool explainsMost = 2 * pairs.size() > std::min(m_leftInA.size(), m_leftInB.size());
            isAmbiguous = isAmbiguous || score == bestScore;
            if (score > bestScore && (onlyAdds || fitting > 2 || (explainsMost && fitting > 1))) {
                isAmbiguous = false;
                best = candidate;
                bestScore = score;
            }
        }
        return best;
    }

    const std::vector<NamedTensor>& m_a;
    const std::vector<NamedTensor>& m_b;
    std::vector<std::size_t> m_partner;
    std::vector<bool> m_taken;
    std::vector<std::pair<std::string, std::size_t>> m_leftInA;
    std::multimap<std::string, std::size_t> m_leftInB;
};

} // namespace

NameMatching matchNames(const std::vector<NamedTensor>& a, const std::vector<NamedTensor>& b) {
    return Matcher(a, b).match();
}

} // namespace loupe
