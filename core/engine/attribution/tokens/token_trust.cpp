#include "core/engine/attribution/tokens/decision_runner.h"
#include "core/engine/attribution/tokens/token_questions.h"
#include "core/engine/graph/tensors.h"

#include <ATen/ops/ones.h>

#include <random>

namespace loupe {
namespace {

/// An odd number, so that the counts are the same from either end.
constexpr std::int64_t kStepsOfTokenCurve = 7;
constexpr int kRandomTokenOrders = 10;

using TokenOrder = std::vector<std::int64_t>;

/// For each order, the score as more and more of it is blanked.
std::vector<std::vector<double>> deletionCurves(const DecisionRunner& runner, const Decision& decision,
                                                const std::vector<TokenOrder>& orders,
                                                const std::vector<std::int64_t>& counts,
                                                const Progress& progress) {
    // The first and the last point are the same in every curve, and short texts repeat others.
    std::map<std::vector<float>, std::int64_t> rows;
    FloatArray strengths{{0, runner.tokenCount()}};
    std::vector<std::int64_t> rowOfPoint;
    for (const TokenOrder& order : orders) {
        for (const std::int64_t count : counts) {
            std::vector<float> row(runner.tokenCount(), 1);
            std::ranges::for_each(std::span(order).first(count), [&](std::int64_t place) { row[place] = 0; });
            const auto [known, isNew] = rows.try_emplace(row, strengths.shape[0]);
            if (isNew) {
                strengths.values.insert(strengths.values.end(), row.begin(), row.end());
                ++strengths.shape[0];
            }
            rowOfPoint.push_back(known->second);
        }
    }
    std::vector<float> scores;
    std::optional<std::int64_t> target = decision.target;
    for (const at::Tensor& batch : toTensor(strengths).split(runner.rowsAtOnce())) {
        progress.report("Testing the ranking", scores.size(), strengths.shape[0]);
        const at::Tensor logits = runner.logitsAt(batch);
        target = scores.empty() ? runner.targetIn(logits[0]) : target;
        const at::Tensor probabilities = runner.probabilitiesOf(logits).select(1, *target);
        const bool areValues = probabilities.isnan().all().item<bool>();
        std::ranges::copy(toFloatArray(areValues ? logits.select(1, *target) : probabilities).values,
                          std::back_inserter(scores));
    }
    std::vector<std::vector<double>> curves(orders.size());
    for (std::size_t point = 0; point < rowOfPoint.size(); ++point) {
        curves[point / counts.size()].push_back(scores[rowOfPoint[point]]);
    }
    return curves;
}

} // namespace

TokenTrust testTokenRanking(const LanguageModel& model, const Decision& decision,
                            const std::vector<float>& attributions, const Progress& progress) {
    const DecisionRunner runner(model, decision, progress);
    TokenOrder ranked;
    for (std::int64_t place = 0; const TokenId id : decision.tokens()) {
        if (!model.vocabulary().controls.contains(id)) {
            ranked.push_back(place);
        }
        ++place;
    }
    std::ranges::stable_sort(ranked, std::greater(),
                             [&](std::int64_t place) { return attributions.at(place); });

    TokenTrust trust{.counts = {0}};
    const std::int64_t steps = std::min(kStepsOfTokenCurve, std::ssize(ranked));
    for (std::int64_t step = 1; step <= steps; ++step) {
        trust.counts.push_back(((2 * step * std::ssize(ranked)) + steps) / (2 * steps));
    }
    // Restoring the first tokens of an order is blanking its last ones.
    std::vector<TokenOrder> orders{ranked, {ranked.rbegin(), ranked.rend()}};
    std::mt19937 random(0);
    for (int order = 0; order < kRandomTokenOrders; ++order) {
        std::ranges::sort(orders.emplace_back(ranked));
        std::ranges::shuffle(orders.back(), random);
    }
    const std::vector<std::vector<double>> curves =
        deletionCurves(runner, decision, orders, trust.counts, progress);
    trust.deletion = {curves[0], {curves.begin() + 2, curves.end()}};
    trust.insertion = {curves[1], trust.deletion.atRandom};
    std::ranges::reverse(trust.insertion.byAttribution);
    std::ranges::for_each(trust.insertion.atRandom, std::ranges::reverse);
    return trust;
}

} // namespace loupe
