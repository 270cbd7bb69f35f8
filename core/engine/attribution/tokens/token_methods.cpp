#include "core/engine/attribution/gauss_legendre.h"
#include "core/engine/attribution/tokens/decision_runner.h"
#include "core/engine/attribution/tokens/token_questions.h"
#include "core/engine/graph/tensors.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/log_sigmoid.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

namespace loupe {
namespace {

using Score = DecisionRunner::Score;

Score scoreOf(std::int64_t target, ExplainedScore kind, TextModelFacts::Scoring scoring) {
    if (kind == ExplainedScore::Logit) {
        return [target](const at::Tensor& logits) { return logits.select(1, target); };
    }
    if (scoring == TextModelFacts::Scoring::OneOfMany) {
        return [target](const at::Tensor& logits) { return logits.log_softmax(1).select(1, target); };
    }
    if (scoring == TextModelFacts::Scoring::EachAlone) {
        return [target](const at::Tensor& logits) { return at::log_sigmoid(logits.select(1, target)); };
    }
    throw Error("this model is a regression, and gives no probability", "Leave --of out.");
}

/// An embedding times the gradient at it, summed over its width, is the gradient at its strength.
at::Tensor integrateOverStrengths(const DecisionRunner& runner, const Score& score, std::int64_t steps,
                                  const Progress& progress) {
    const at::Tensor points = toTensor(gaussLegendre(steps)).unsqueeze(2);
    at::Tensor integral = at::zeros({runner.tokenCount()});
    for (std::int64_t first = 0; first < steps; first += runner.rowsAtOnce()) {
        progress.report("Integrating gradients", first, steps);
        const at::Tensor some = points.slice(1, first, first + runner.rowsAtOnce());
        integral.add_(
            runner.gradientsAt(some[0].repeat({1, runner.tokenCount()}), score).mul(some[1]).sum(0));
    }
    return integral;
}

at::Tensor scoresWithoutEachToken(const DecisionRunner& runner, const Score& score,
                                  const Progress& progress) {
    const at::Tensor places = at::arange(runner.tokenCount());
    at::Tensor scores = at::zeros({runner.tokenCount()});
    for (std::int64_t first = 0; first < runner.tokenCount(); first += runner.rowsAtOnce()) {
        progress.report("Blanking each token", first, runner.tokenCount());
        const at::Tensor blanked = places.slice(0, first, first + runner.rowsAtOnce());
        const at::Tensor logits = runner.logitsAt(places.ne(blanked.unsqueeze(1)).to(at::kFloat));
        scores.narrow(0, first, blanked.size(0)).copy_(score(logits));
    }
    return scores;
}

} // namespace

TokenAttribution attributeToTokens(const LanguageModel& model, const Decision& decision,
                                   const TokenMethodOptions& options, const Progress& progress) {
    const DecisionRunner runner(model, decision, progress);
    const at::Tensor whole = at::ones({1, runner.tokenCount()});
    const at::Tensor logits = runner.logitsAt(whole)[0];
    TokenAttribution found{runner.outcomeOf(logits, runner.targetIn(logits)), runner.likeliestOf(logits)};
    if (!model.facts().scoresTokens()) {
        found.logits = toFloatArray(logits).values;
    }
    const Score score = scoreOf(found.target.index, options.score, model.facts().scoring);
    found.score = score(logits.unsqueeze(0)).item<float>();
    at::Tensor attributions;
    switch (options.method) {
    case TokenMethod::IntegratedGradients:
        attributions = integrateOverStrengths(runner, score, options.steps, progress);
        found.expectedSum = found.score - score(runner.logitsAt(whole.mul(0))).item<float>();
        break;
    case TokenMethod::InputTimesGradient:
        attributions = runner.gradientsAt(whole, score);
        break;
    case TokenMethod::Occlusion:
        attributions = scoresWithoutEachToken(runner, score, progress).neg().add(found.score);
        break;
    }
    if (!attributions.isfinite().all().item<bool>()) {
        throw Error("the model's gradient is not finite on this text",
                    "Use --method occlusion, which takes none.")
            .mendedBy("--method");
    }
    found.attributions = toFloatArray(attributions).values;
    return found;
}

} // namespace loupe
