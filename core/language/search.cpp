#include "core/language/search.h"

#include <cmath>

namespace loupe {
namespace {

struct Beam {
    std::vector<GeneratedToken> tokens;
    double score = 0;
    std::int64_t row = 0; ///< of the state that it continues
};

/// For each row of the state, its likeliest tokens.
using Proposals = std::vector<std::vector<ScoredToken>>;

Proposals likeliestTokens(const at::Tensor& logits, std::int64_t count) {
    const auto [values, indices] = logits.log_softmax(1).topk(std::min(count, logits.size(1)), 1);
    const FloatArray scores = toFloatArray(values);
    const FloatArray ids = toFloatArray(indices);
    if (std::ranges::any_of(scores.values, [](float score) { return std::isnan(score); })) {
        throw Error("the model's scores are NaN", "Check its weights with inspect --check.");
    }
    Proposals proposals(scores.shape[0]);
    for (std::size_t at = 0; at < scores.values.size(); ++at) {
        proposals[at / scores.shape[1]].push_back({static_cast<TokenId>(ids.values[at]), scores.values[at]});
    }
    return proposals;
}

class PromptSearch {
public:
    PromptSearch(std::int64_t row, std::int64_t mostTokens, std::size_t width, const StoppingRules& rules)
        : beams{{.row = row}}, m_mostTokens(mostTokens), m_width(width), m_rules(rules) {}

    void extend(const Proposals& proposals) {
        std::vector<Beam> continued;
        const std::int64_t length = std::ssize(beams.front().tokens) + 1;
        const double divisor = std::pow(length, m_rules.lengthPenalty);
        for (std::size_t rank = 0; const auto& [score, choice] : ranked(proposals)) {
            const auto& [parent, token] = choice;
            const bool stops = endsText(token.id) || length == m_mostTokens;
            if (stops ? rank < m_width : continued.size() < m_width) {
                Beam beam{parent->tokens, score, parent->row};
                GeneratedToken& added = beam.tokens.emplace_back(GeneratedToken{token});
                std::copy_n(proposals[parent->row].begin(),
                            std::min(added.likeliest.size(), proposals[parent->row].size()),
                            added.likeliest.begin());
                stops ? void(m_finished.emplace(score / divisor, std::move(beam.tokens)))
                      : continued.push_back(std::move(beam));
            }
            ++rank;
        }
        beams = std::move(continued);
        if (m_finished.size() >= m_width && !beams.empty()) {
            const double worstKept =
                std::next(m_finished.begin(), static_cast<std::ptrdiff_t>(m_width) - 1)->first;
            beams.resize(m_width == 1 || m_rules.stopsEarly || beams.front().score / divisor <= worstKept
                             ? 0
                             : beams.size());
        }
    }

    Generated best() const {
        return {{}, m_finished.begin()->second, endsText(m_finished.begin()->second.back().id)};
    }

    std::vector<Beam> beams; ///< empty once it is over

private:
    bool endsText(TokenId id) const { return std::ranges::count(m_rules.ends, id) > 0; }

    std::multimap<double, std::pair<const Beam*, ScoredToken>, std::greater<>>
    ranked(const Proposals& proposals) const {
        std::multimap<double, std::pair<const Beam*, ScoredToken>, std::greater<>> choices;
        for (const Beam& beam : beams) {
            for (const ScoredToken token : proposals[beam.row]) {
                choices.emplace(beam.score + token.logProbability, std::pair(&beam, token));
            }
        }
        return choices;
    }

    std::int64_t m_mostTokens;
    std::size_t m_width;
    const StoppingRules& m_rules;
    std::multimap<double, std::vector<GeneratedToken>, std::greater<>> m_finished;
};

} // namespace

std::vector<Generated> searchBeams(const Decoder& decoder, TokenRows prompts,
                                   const GenerationOptions& options, const StoppingRules& rules,
                                   const Progress& progress) {
    std::vector<PromptSearch> searches;
    for (const std::vector<TokenId>& prompt : prompts) {
        searches.emplace_back(std::ssize(searches),
                              std::min(options.maxTokens, decoder.continuesPrompt
                                                              ? decoder.longestPrompt - std::ssize(prompt)
                                                              : options.maxTokens),
                              options.beams, rules);
    }
    // Enough that the beams can go on even if each proposes every end token.
    const std::int64_t proposed =
        std::max<std::int64_t>(GeneratedToken::kAlternatives, options.beams + std::ssize(rules.ends));
    LiveTree state = decoder.begin(prompts, progress);
    for (TokenRows fed = prompts; !fed.empty();) {
        LiveTree discarded = options.usesCache ? LiveTree() : state;
        const Proposals proposals =
            likeliestTokens(decoder.advance(options.usesCache ? state : discarded, fed, progress), proposed);
        std::vector<std::int64_t> rows;
        TokenRows next;
        bool isReordered = false;
        for (PromptSearch& search : searches) {
            if (!search.beams.empty()) {
                search.extend(proposals);
            }
            for (Beam& beam : search.beams) {
                next.push_back(options.usesCache ? std::vector<TokenId>() : fed[beam.row]);
                next.back().push_back(beam.tokens.back().id);
                isReordered = isReordered || beam.row != std::ssize(rows);
                rows.push_back(std::exchange(beam.row, std::ssize(rows)));
            }
        }
        if (!rows.empty() &&
            (isReordered || rows.size() != fed.size())) { // finished rows leave the batch too
            state = selectRows(*state.root, rows);
        }
        fed = std::move(next);
    }
    std::vector<Generated> results;
    std::ranges::transform(searches, std::back_inserter(results), &PromptSearch::best);
    return results;
}

} // namespace loupe
