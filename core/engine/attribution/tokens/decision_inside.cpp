#include "core/base/text.h"
#include "core/engine/attribution/tokens/decision_runner.h"
#include "core/engine/attribution/tokens/token_questions.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/kernels/attention.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/stack.h>
#include <fmt/format.h>

namespace loupe {
namespace {

constexpr std::int64_t kMostAttentionWeights = 1 << 28;

/// After an encoder, the decoder's attention to it if that is wanted, and else the encoder's own.
std::vector<AttentionSite> attentionSitesOf(const TextLandmarks& landmarks, bool isOfAnswer) {
    if (landmarks.stacks.size() == 1 || !isOfAnswer) {
        return landmarks.stacks.front().attention;
    }
    std::vector<AttentionSite> sites;
    std::ranges::copy_if(landmarks.stacks.back().attention, std::back_inserter(sites),
                         &AttentionSite::isCross);
    return sites;
}

/// Hands on each site's queries, keys and bias as soon as a run has made them, and keeps no more than that.
class AttentionWatcher {
public:
    using Take = std::function<void(const AttentionSite&, const at::Tensor& queries, const at::Tensor& keys,
                                    const at::Tensor& bias)>;

    AttentionWatcher(std::vector<AttentionSite> sites, Take take)
        : m_sites(std::move(sites)), m_take(std::move(take)) {
        for (const AttentionSite& site : m_sites) {
            m_wanted.insert({site.queries, site.keys, site.bias});
        }
    }

    void see(Slot slot, const at::Tensor& value) {
        if (!m_wanted.contains(slot)) {
            return;
        }
        m_seen[slot] = value;
        const AttentionSite& site = m_sites.at(m_next);
        if (m_seen.contains(site.queries) && m_seen.contains(site.keys)) {
            m_take(site, m_seen.extract(site.queries).mapped(), m_seen.extract(site.keys).mapped(),
                   m_seen.at(site.bias));
            ++m_next;
        }
    }

private:
    std::vector<AttentionSite> m_sites;
    Take m_take;
    std::set<Slot> m_wanted;
    std::map<Slot, at::Tensor> m_seen;
    std::size_t m_next = 0;
};

} // namespace

DecisionInside lookInsideDecision(const LanguageModel& model, const Decision& decision,
                                  const Progress& progress) {
    const at::NoGradGuard noGradients;
    const DecisionRunner runner(model, decision, progress);
    const TextLandmarks& landmarks = model.network().landmarks;
    const std::int64_t place = runner.place();

    std::vector<at::Tensor> looks;
    AttentionWatcher watcher(attentionSitesOf(landmarks, /*isOfAnswer=*/true), [&](const AttentionSite& site,
                                                                                   const at::Tensor& queries,
                                                                                   const at::Tensor& keys,
                                                                                   const at::Tensor& bias) {
        const at::Tensor ownBias = bias.size(2) == 1 ? bias : bias.narrow(2, place, 1);
        looks.push_back(
            attentionWeights(queries.narrow(2, place, 1), keys, ownBias, site.scale, site.cap)[0].squeeze(1));
    });
    std::vector<at::Tensor> states;
    runner.watch([&](const Node&, Slot slot, const at::Tensor& value) {
        watcher.see(slot, value);
        if (std::ranges::count(landmarks.stacks.back().blocks, slot) > 0) {
            states.push_back(value[0][place].clone());
        }
    });

    const at::Tensor logits = runner.headOn(at::stack(states)).cpu();
    const std::int64_t target = runner.targetIn(logits[-1]);
    DecisionInside inside{.attention = toFloatArray(at::stack(looks))};
    for (const at::Tensor& own : logits.unbind()) {
        inside.layers.push_back({runner.likeliestOf(own), runner.outcomeOf(own, target),
                                 own.gt(own[target]).sum().item<std::int64_t>() + 1});
    }
    return inside;
}

FloatArray attentionOfDecision(const LanguageModel& model, const Decision& decision,
                               const AttentionChoice& choice, const Progress& progress) {
    const at::NoGradGuard noGradients;
    const DecisionRunner runner(model, decision, progress);
    std::vector<AttentionSite> sites = attentionSitesOf(model.network().landmarks, choice.isOfAnswer);
    if (choice.layer) {
        sites = {sites.at(*choice.layer)};
    }
    const std::int64_t heads = choice.head ? 1 : sites.front().heads;
    const std::int64_t count = std::ssize(sites) * heads * runner.tokenCount() * runner.tokenCount();
    if (count > kMostAttentionWeights) {
        throw Error(fmt::format("the attention over {} would take {}, past the limit of {}",
                                formatCount(runner.tokenCount(), "token"), formatBytes(count * sizeof(float)),
                                formatBytes(kMostAttentionWeights * sizeof(float))),
                    "Shorten the text.");
    }
    FloatArray all;
    all.values.reserve(count);
    AttentionWatcher watcher(sites, [&](const AttentionSite& site, at::Tensor queries, at::Tensor keys,
                                        at::Tensor bias) {
        if (choice.head) {
            keys = keys.narrow(1, *choice.head * keys.size(1) / site.heads, 1);
            queries = queries.narrow(1, *choice.head, 1);
            bias = bias.size(1) == 1 ? bias : bias.narrow(1, *choice.head, 1);
        }
        const FloatArray weights = toFloatArray(attentionWeights(queries, keys, bias, site.scale, site.cap));
        all.values.insert(all.values.end(), weights.values.begin(), weights.values.end());
        all.shape = {std::ssize(sites), heads, queries.size(2), keys.size(2)};
    });
    runner.watch([&](const Node&, Slot slot, const at::Tensor& value) { watcher.see(slot, value); });
    return all;
}

} // namespace loupe
