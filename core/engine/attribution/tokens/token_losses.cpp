#include "core/base/text.h"
#include "core/engine/attribution/tokens/decision_runner.h"
#include "core/engine/attribution/tokens/token_questions.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/tensors.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

/// Their logits take this many times the vocabulary.
constexpr std::size_t kStepsScoredAtOnce = 128;

void refuseIdsPast(std::span<const TokenId> ids, std::int64_t count, const char* noun) {
    const auto wrong = std::ranges::find_if(ids, [&](TokenId id) { return id < 0 || id >= count; });
    if (wrong != ids.end()) {
        throw Error(
            fmt::format("the batch has the {} {}, and the model's run from 0 to {}", noun, *wrong, count - 1),
            "Give the model that the batch was made for.");
    }
}

/// Gives a value from outside, in place of the node that would make it.
void supply(Graph& graph, Slot slot, const at::Tensor& value, std::map<Slot, at::Tensor>& given) {
    std::erase_if(graph.nodes, [&](const Node& node) { return node.results.front() == slot; });
    given[slot] = value;
}

/// [steps, width]
at::Tensor hiddenOfRow(const LanguageModel& model, const LossRow& row, const Progress& progress) {
    const TextNetwork& network = model.network();
    const auto asRow = [&](const auto& values, at::ScalarType type) {
        return at::tensor(at::ArrayRef(values)).to(network.device, type).unsqueeze(0);
    };
    Graph graph = network.body;
    std::map<Slot, at::Tensor> given{{graph.inputs[0].slot, asRow(row.ids, at::kLong)},
                                     {graph.inputs[1].slot, asRow(row.kept, at::kFloat)}};
    if (model.facts().form == TextForm::EncoderDecoder) {
        given[graph.inputs[2].slot] = asRow(row.decoderIds, at::kLong);
        given[graph.inputs[3].slot] = asRow(row.decoderKept, at::kFloat);
    }
    if (network.landmarks.positions) { // in training, transformers counts the padding too
        refuseIdsPast(row.positions, model.facts().longestInput, "position");
        supply(graph, *network.landmarks.positions,
               row.positions.empty() ? at::arange(std::ssize(row.ids), network.device).unsqueeze(0)
                                     : asRow(row.positions, at::kLong),
               given);
    } else if (!row.positions.empty()) {
        throw Error(
            fmt::format("the batch has position ids, which cannot be applied to {}", model.facts().title),
            "Leave them out with --positions none.");
    }
    if (network.landmarks.segments && !row.segments.empty()) {
        supply(graph, *network.landmarks.segments, asRow(row.segments, at::kLong), given);
    } else if (model.facts().title == "GPT-2" && !row.segments.empty()) { // the other families pass them over
        throw Error(
            fmt::format("the batch has token types, which cannot be applied to {}", model.facts().title),
            "Remove token_type_ids from the batch.");
    }
    if (std::ranges::count(row.kept, 0) + std::ranges::count(row.decoderKept, 0) == 0) {
        graph = withImplicitMasks(std::move(graph), std::ssize(row.ids));
    }
    return interpretFrom(graph, std::move(given), progress).front()[0];
}

} // namespace

std::vector<float> lossesOfRow(const LanguageModel& model, const LossRow& row, const Progress& progress) {
    const at::NoGradGuard noGradients;
    const TextModelFacts& facts = model.facts();
    std::vector<std::int64_t> steps;
    std::vector<TokenId> targets;
    for (std::int64_t step = 0; step < std::ssize(row.targets); ++step) {
        if (row.targets[step] != kNoToken) {
            steps.push_back(step);
            targets.push_back(row.targets[step]);
        }
    }
    std::vector<float> losses(row.targets.size(), NAN);
    if (steps.empty()) {
        return losses;
    }
    for (const std::vector<TokenId>* ids : {&row.ids, &row.decoderIds}) {
        refuseLongReading(facts, ids->size());
        refuseIdsPast(*ids, facts.vocabularySize, "id");
    }
    refuseIdsPast(targets, facts.scoresTokens() ? facts.vocabularySize : std::ssize(facts.labels), "label");

    at::Tensor hidden = hiddenOfRow(model, row, progress);
    if (facts.head == TextHead::Classes) {
        hidden = hidden.narrow(0, pooledStepOf(model, row.ids), 1);
    }
    for (std::size_t first = 0; first < steps.size(); first += kStepsScoredAtOnce) {
        const std::size_t count = std::min(kStepsScoredAtOnce, steps.size() - first);
        const at::Tensor chosen = at::tensor(at::ArrayRef(steps).slice(first, count)).to(hidden.device());
        const at::Tensor wanted =
            at::tensor(at::ArrayRef(targets).slice(first, count)).to(hidden.device(), at::kLong);
        const at::Tensor logits =
            interpret(model.network().head, hidden.index_select(0, chosen), progress).front();
        const FloatArray found = toFloatArray(logits.log_softmax(1).gather(1, wanted.unsqueeze(1)).neg());
        for (std::size_t each = 0; each < count; ++each) {
            if (std::isnan(found.values[each])) {
                throw Error("the model's scores are NaN", "Check its weights with inspect --check.");
            }
            losses[steps[first + each]] = found.values[each];
        }
    }
    return losses;
}

} // namespace loupe
