#include "core/engine/attribution/tokens/decision_runner.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/staged_gradient.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

/// More bring no speed on a CPU.
constexpr std::int64_t kTokensInOneBatch = 768;
/// Of activations that wait for a backward pass.
constexpr double kMostBytesInStage = 1.25 * (1 << 30);
constexpr std::int64_t kMostTokensReadAtOnce = 16'384;
constexpr std::int64_t kOutcomesListed = 5;

} // namespace

void refuseLongReading(const TextModelFacts& facts, std::size_t tokens) {
    const std::int64_t limit = std::min(facts.longestInput, kMostTokensReadAtOnce);
    if (std::cmp_greater(tokens, limit)) {
        throw Error(fmt::format("a text has {}, past {} limit of {}", formatCount(tokens, "token"),
                                limit == facts.longestInput ? "the model's" : "the", formatCount(limit)),
                    "Shorten it, or split it.");
    }
}

std::int64_t pooledStepOf(const LanguageModel& model, std::span<const TokenId> ids) {
    const TextModelFacts& facts = model.facts();
    if (facts.form == TextForm::Encoder) {
        return 0;
    }
    const bool isBart = facts.form == TextForm::EncoderDecoder;
    const auto last = std::find_if(ids.rbegin(), ids.rend(), [&](TokenId id) {
        return isBart ? std::ranges::count(facts.ends, id) > 0 : id != facts.pad;
    });
    if (last == ids.rend() && isBart) {
        throw Error("a text has no end token, which is where the model reads its class", "Add one.");
    }
    return std::max<std::int64_t>(ids.rend() - last - 1, 0);
}

DecisionRunner::DecisionRunner(const LanguageModel& model, const Decision& decision, const Progress& progress)
    : m_model(model), m_decision(decision), m_progress(progress),
      m_tokens(std::ssize(decision.prompt) + std::ssize(decision.written)), m_graph(model.network().body) {
    const TextModelFacts& facts = model.facts();
    if (facts.form != TextForm::EncoderDecoder) {
        m_ids = {decision.tokens()};
    } else {
        m_ids = {decision.prompt, facts.lead};
        m_lead = std::ssize(facts.lead);
        if (facts.head == TextHead::Classes) { // the decoder reads the text again, a step later
            append(m_ids.back(), std::span(decision.prompt).first(decision.prompt.size() - 1));
        } else {
            // A forced first token is among the written ones, and counts as one of them.
            const bool hasForced =
                m_lead > 1 && !decision.written.empty() && decision.written[0] == facts.lead[1];
            m_lead = hasForced || decision.target == facts.lead.back() ? 1 : m_lead;
            m_ids.back().resize(m_lead);
            append(m_ids.back(), decision.written);
            m_firstInDecoder = std::ssize(decision.prompt);
        }
    }
    for (const std::vector<TokenId>& ids : m_ids) {
        refuseLongReading(facts, ids.size());
    }
    choosePlace();
    for (const TextLandmarks::Stack& stack : model.network().landmarks.stacks) {
        m_strengths.push_back(m_graph.newSlot());
        insertAfter(m_graph, stack.words, "aten::mul.Tensor", {m_strengths.back()});
    }
    m_graph = withImplicitMasks(std::move(m_graph), std::ssize(m_ids.back()));
}

void DecisionRunner::choosePlace() {
    const TextModelFacts& facts = m_model.facts();
    if (facts.head == TextHead::NextToken) {
        m_place = std::ssize(m_ids.back()) - 1;
    } else if (facts.head == TextHead::Classes) {
        m_place = pooledStepOf(m_model, m_decision.prompt);
    } else {
        m_place = m_decision.place.value_or(-1);
    }
    if (m_place < 0 || m_place >= std::ssize(m_ids.back())) {
        throw Error(fmt::format("the text has no token at the place {}", m_place),
                    fmt::format("Its places run from 0 to {}.", m_ids.back().size() - 1));
    }
}

std::int64_t DecisionRunner::rowsAtOnce() const {
    return std::max<std::int64_t>(kTokensInOneBatch / m_tokens, 1);
}

std::map<Slot, at::Tensor> DecisionRunner::inputsFor(const at::Tensor& strengths) const {
    const at::Device device = m_model.network().device;
    const std::int64_t rows = strengths.size(0);
    std::map<Slot, at::Tensor> given;
    for (std::size_t stack = 0; stack < m_ids.size(); ++stack) {
        const std::int64_t steps = std::ssize(m_ids[stack]);
        given[m_graph.inputs[2 * stack].slot] =
            at::tensor(at::ArrayRef(m_ids[stack])).to(device, at::kLong).expand({rows, steps});
        given[m_graph.inputs[(2 * stack) + 1].slot] = at::ones({rows, steps}, device);
        const at::Tensor own =
            stack == 0
                ? strengths.narrow(1, 0, steps)
                : at::cat({at::ones({rows, m_lead}), strengths.narrow(1, m_firstInDecoder, steps - m_lead)},
                          1);
        given[m_strengths[stack]] = own.unsqueeze(2).to(device);
    }
    return given;
}

/// What a block keeps for its gradient is about twice what its linear layers give.
std::set<Slot> DecisionRunner::cutsFor(std::int64_t rows) const {
    std::set<Slot> ends;
    for (const TextLandmarks::Stack& stack : m_model.network().landmarks.stacks) {
        ends.insert(stack.blocks.begin(), stack.blocks.end());
    }
    const std::int64_t heads = m_model.network().landmarks.stacks.back().attention.front().heads;
    std::set<Slot> cuts;
    std::int64_t numbers = 0; // for each token
    // From the end, since the last stage alone is not run twice.
    for (const Node& node : m_graph.nodes | std::views::reverse) {
        if (ends.contains(node.results.front()) &&
            static_cast<double>(numbers * rows * m_tokens) * sizeof(float) > kMostBytesInStage) {
            cuts.insert(node.results.front());
            numbers = 0;
        }
        if (node.calls("loupe::linear")) {
            numbers += 2 * std::get<c10::IValue>(node.arguments[1]).toTensor().size(0);
        } else if (node.calls("loupe::capped_scaled_dot_product_attention")) {
            numbers += 3 * heads * m_tokens;
        }
    }
    return cuts;
}

at::Tensor DecisionRunner::headOn(const at::Tensor& hidden) const {
    return interpret(m_model.network().head, hidden, m_progress).front();
}

at::Tensor DecisionRunner::logitsAt(const at::Tensor& strengths) const {
    const at::NoGradGuard noGradients;
    const at::Tensor logits =
        headOn(interpretFrom(m_graph, inputsFor(strengths), m_progress).front().select(1, m_place)).cpu();
    if (logits.isnan().any().item<bool>()) {
        throw Error("the model's scores are NaN", "Check its weights with inspect --check.");
    }
    return logits;
}

at::Tensor DecisionRunner::gradientsAt(const at::Tensor& strengths, const Score& score) const {
    const std::vector<at::Tensor> byStack = stagedGradients(
        m_graph, inputsFor(strengths), m_strengths, cutsFor(strengths.size(0)),
        [&](const at::Tensor& hidden) { return score(headOn(hidden.select(1, m_place))).sum(); }, m_progress);
    at::Tensor gradients = at::full_like(strengths, 0);
    gradients.narrow(1, 0, byStack[0].size(1)).add_(byStack[0].squeeze(2).cpu());
    if (byStack.size() > 1) {
        const at::Tensor ofDecoder = byStack[1].squeeze(2).slice(1, m_lead).cpu();
        gradients.narrow(1, m_firstInDecoder, ofDecoder.size(1)).add_(ofDecoder);
    }
    return gradients;
}

void DecisionRunner::watch(const Observer& observe) const {
    const at::NoGradGuard noGradients;
    std::map<Slot, at::Tensor> given = inputsFor(at::ones({1, m_tokens}));
    std::erase_if(given, [&](const auto& input) { return std::ranges::count(m_strengths, input.first) > 0; });
    interpretFrom(m_model.network().body, std::move(given), m_progress, observe);
}

at::Tensor DecisionRunner::probabilitiesOf(const at::Tensor& logits) const {
    using enum TextModelFacts::Scoring;
    const TextModelFacts::Scoring scoring = m_model.facts().scoring;
    return scoring == OneOfMany   ? logits.softmax(-1)
           : scoring == EachAlone ? logits.sigmoid()
                                  : at::full_like(logits, NAN);
}

std::int64_t DecisionRunner::targetIn(const at::Tensor& logits) const {
    const std::int64_t target = m_decision.target.value_or(logits.argmax().item<std::int64_t>());
    if (target < 0 || target >= logits.size(0)) {
        throw Error(fmt::format("the model has no output {}", target),
                    fmt::format("They run from 0 to {}.", logits.size(0) - 1))
            .mendedBy("--target");
    }
    return target;
}

Outcome DecisionRunner::outcomeOf(const at::Tensor& logits, std::int64_t index) const {
    return {index, logits[index].item<float>(), probabilitiesOf(logits)[index].item<float>()};
}

std::vector<Outcome> DecisionRunner::likeliestOf(const at::Tensor& logits) const {
    const at::Tensor indices = std::get<1>(logits.topk(std::min(kOutcomesListed, logits.size(0))));
    const at::Tensor probabilities = probabilitiesOf(logits);
    std::vector<Outcome> likeliest;
    for (std::int64_t rank = 0; rank < indices.size(0); ++rank) {
        const auto index = indices[rank].item<std::int64_t>();
        likeliest.push_back({index, logits[index].item<float>(), probabilities[index].item<float>()});
    }
    return likeliest;
}

} // namespace loupe
