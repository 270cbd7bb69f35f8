#include "core/engine/decoding/search.h"

#include "core/engine/graph/tensors.h"

#include <cmath>

namespace loupe {
namespace {

struct Beam {
    std::vector<GeneratedToken> tokens;
    double score = 0;
    std::int64_t row = 0; ///< of the state that it continues
};

/// For each row of the state, its best tokens.
using RowsOfTokens = std::vector<std::vector<ScoredToken>>;

RowsOfTokens bestTokens(const at::Tensor& scores, std::int64_t count) {
    const auto [values, indices] = scores.topk(std::min(count, scores.size(1)), 1);
    const FloatArray best = toFloatArray(values);
    const FloatArray ids = toFloatArray(indices);
    if (std::ranges::any_of(best.values, [](float score) { return std::isnan(score); })) {
        throw Error("the model's scores are NaN", "Check its weights with inspect --check.");
    }
    RowsOfTokens rows(best.shape[0]);
    for (std::size_t at = 0; at < best.values.size(); ++at) {
        rows[at / best.shape[1]].push_back({static_cast<TokenId>(ids.values[at]), best.values[at]});
    }
    return rows;
}

struct Continuations {
    at::Tensor logProbabilities; ///< the model's own, which are what is reported
    RowsOfTokens likeliest;
    RowsOfTokens allowed; ///< the best once the rules have changed the scores

    GeneratedToken chosen(std::int64_t row, TokenId id) const {
        const auto known = std::ranges::find(likeliest[row], id, &ScoredToken::id);
        GeneratedToken token{{id, known != likeliest[row].end() ? known->logProbability
                                                                : logProbabilities[row][id].item<float>()}};
        std::copy_n(likeliest[row].begin(), std::min(token.likeliest.size(), likeliest[row].size()),
                    token.likeliest.begin());
        return token;
    }
};

class PromptSearch {
public:
    /// `first` is what the decoder reads before it writes.
    PromptSearch(std::int64_t row, std::span<const TokenId> prompt, std::vector<TokenId> first,
                 std::int64_t mostTokens, std::size_t width, const DecodingRules& rules)
        : beams{{.row = row}}, m_prompt(prompt), m_first(std::move(first)), m_mostTokens(mostTokens),
          m_width(width), m_rules(rules) {}

    /// `scores` are on the CPU, with a row for each of the state's.
    void applyRules(const at::Tensor& scores) const {
        for (const Beam& beam : beams) {
            std::vector<TokenId> tokens = m_first;
            std::ranges::transform(beam.tokens, std::back_inserter(tokens), &GeneratedToken::id);
            m_rules.adjust(
                std::span(scores[beam.row].data_ptr<float>(), scores.size(1)),
                {m_prompt, tokens, std::ssize(beam.tokens), std::ssize(beam.tokens) + 1 == m_mostTokens});
        }
    }

    void extend(const Continuations& proposals) {
        std::vector<Beam> continued;
        const std::int64_t length = std::ssize(beams.front().tokens) + 1;
        const double divisor = std::pow(length, m_rules.lengthPenalty);
        for (std::size_t rank = 0; const auto& [score, choice] : ranked(proposals)) {
            const auto& [parent, token] = choice;
            const bool stops = endsText(token.id) || length == m_mostTokens;
            if (stops ? rank < m_width : continued.size() < m_width) {
                Beam beam{parent->tokens, score, parent->row};
                beam.tokens.push_back(proposals.chosen(parent->row, token.id));
                if (stops) {
                    m_finished.emplace(score / divisor, std::move(beam.tokens));
                } else {
                    continued.push_back(std::move(beam));
                }
            }
            ++rank;
        }
        beams = std::move(continued);
        if (m_finished.size() >= m_width && !beams.empty()) {
            const double worstKept =
                std::next(m_finished.begin(), static_cast<std::ptrdiff_t>(m_width) - 1)->first;
            const bool mayGrow =
                m_rules.earlyStop == DecodingRules::EarlyStop::Never && m_rules.lengthPenalty > 0;
            const double bestHope =
                beams.front().score / (mayGrow ? std::pow(m_mostTokens, m_rules.lengthPenalty) : divisor);
            if (m_width == 1 || m_rules.earlyStop == DecodingRules::EarlyStop::AtOnce ||
                bestHope <= worstKept) {
                beams.clear();
            }
        }
    }

    Generated best() const {
        return {{}, m_finished.begin()->second, endsText(m_finished.begin()->second.back().id)};
    }

    std::vector<Beam> beams; ///< empty once it is over

private:
    bool endsText(TokenId id) const { return std::ranges::count(m_rules.ends, id) > 0; }

    std::multimap<double, std::pair<const Beam*, ScoredToken>, std::greater<>>
    ranked(const Continuations& proposals) const {
        std::multimap<double, std::pair<const Beam*, ScoredToken>, std::greater<>> choices;
        for (const Beam& beam : beams) {
            for (const ScoredToken token : proposals.allowed[beam.row]) {
                choices.emplace(beam.score + token.logProbability, std::pair(&beam, token));
            }
        }
        return choices;
    }

    std::span<const TokenId> m_prompt;
    std::vector<TokenId> m_first;
    std::int64_t m_mostTokens;
    std::size_t m_width;
    const DecodingRules& m_rules;
    std::multimap<double, std::vector<GeneratedToken>, std::greater<>> m_finished;
};

Continuations propose(const at::Tensor& logits, const std::vector<PromptSearch>& searches, std::int64_t beams,
                      const DecodingRules& rules) {
    // Enough that the beams can go on even if each proposes every end token.
    const std::int64_t count =
        std::max<std::int64_t>(GeneratedToken::kAlternatives, beams + std::ssize(rules.ends));
    Continuations proposals{logits.log_softmax(1)};
    proposals.allowed = proposals.likeliest = bestTokens(proposals.logProbabilities, count);
    if (rules.changesScores()) {
        // In transformers, greedy search changes the logits, and beam search their log-softmax.
        const at::Tensor scores =
            (beams == 1 ? logits : proposals.logProbabilities).cpu().contiguous().clone();
        std::ranges::for_each(searches, [&](const PromptSearch& search) { search.applyRules(scores); });
        proposals.allowed = bestTokens(rules.renormalises ? scores.log_softmax(1) : scores, count);
    }
    return proposals;
}

} // namespace

std::int64_t mostNewTokens(const Decoder& decoder, std::span<const TokenId> prompt,
                           const GenerationOptions& options, const DecodingRules& rules) {
    const std::int64_t read = decoder.continuesPrompt() ? std::ssize(prompt) : 1;
    std::int64_t most = options.maxTokens > 0 ? options.maxTokens : rules.mostNewTokens;
    if (most == 0) {
        most = rules.mostTokens > 0 ? rules.mostTokens - read : GenerationOptions::kUsualMaxTokens;
    }
    return std::min(most, decoder.longestPrompt - read);
}

std::vector<Generated> searchBeams(const Decoder& decoder, const TokenRows& prompts,
                                   const GenerationOptions& options, const DecodingRules& rules,
                                   const Progress& progress, const TextModel::TakeAnswer& showSoFar) {
    const std::int64_t beams = options.beams > 0 ? options.beams : rules.beams;
    TokenRows fed = prompts;
    DecoderState state = decoder.begin(fed, progress);
    std::vector<PromptSearch> searches;
    for (std::int64_t row = 0; row < std::ssize(prompts); ++row) {
        searches.emplace_back(row, prompts[row], fed[row],
                              mostNewTokens(decoder, prompts[row], options, rules), beams, rules);
    }
    while (!fed.empty()) {
        DecoderState discarded = options.usesCache ? DecoderState() : state;
        const Continuations proposals = propose(
            decoder.advance(options.usesCache ? state : discarded, fed, progress), searches, beams, rules);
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
            selectRows(state, rows);
        }
        fed = std::move(next);
        if (showSoFar && !searches.front().beams.empty()) {
            showSoFar({{}, searches.front().beams.front().tokens, /*isFinished=*/false});
        }
    }
    std::vector<Generated> results;
    std::ranges::transform(searches, std::back_inserter(results), &PromptSearch::best);
    return results;
}

} // namespace loupe
