#include "core/engine/attribution/runner.h"

#include "core/base/text.h"
#include "core/engine/graph/device.h"
#include "core/engine/graph/layers.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/graph/tensors.h"
#include "core/engine/kernels/reused_buffers.h"

#include <ATen/ops/zeros_like.h>
#include <c10/core/AutogradState.h>
#include <c10/core/GradMode.h>
#include <fmt/format.h>

namespace loupe {
namespace {

constexpr int kNodesBetweenCancellations = 16;

/// Each has a copy of the weights. Maps that stand side by side need one each.
constexpr std::size_t kTunedGraphsOnCuda = 6;

std::shared_ptr<const GraphFacts> factsOf(KeptWork& kept, const std::shared_ptr<const Graph>& source,
                                          at::ScalarType type) {
    const std::scoped_lock lock(kept.surveying);
    if (!kept.facts || kept.facts->source != source || kept.facts->type != type) {
        GraphFacts facts{source, type,
                         type == at::kFloat ? source
                                            : std::make_shared<const Graph>(withPrecision(*source, type))};
        for (const Layer& layer : source->layers) {
            if (const std::optional<Grid> grid = gridOf(*source, layer.output)) {
                facts.grids.emplace_back(&layer, *grid);
            }
        }
        facts.defaultLayer = findDefaultLayer(*source);
        kept.facts = std::make_shared<const GraphFacts>(std::move(facts));
    }
    return kept.facts;
}

Replay::Tensors goBackward(const Target& target, const at::Tensor& chosen, const at::Tensor& logits,
                           const at::Tensor& leaf, bool keepsGraph) {
    const at::Tensor scores = logits.detach();
    leaf.mutable_grad().reset();
    if (logits.requires_grad()) { // the model may detach its features
        c10::AutogradState::get_tls_state().set_multithreading_enabled(false); // a capture sees one thread
        logits.backward(target.seedFor(scores, chosen), keepsGraph);
    }
    return {scores, leaf.detach().to(at::kFloat),
            (leaf.grad().defined() ? leaf.grad() : at::zeros_like(leaf)).to(at::kFloat)};
}

} // namespace

bool allFinite(const at::Tensor& tensor) {
    return tensor.isfinite().all().item<bool>();
}

Runner::Runner(const VisionModel& model, const FloatArray& input, Precision precision,
               const Progress& progress)
    : m_kept(model.kept), m_facts(factsOf(*m_kept, model.classifier.graphFor(input.shape, progress),
                                          precision == Precision::BFloat16 ? at::kBFloat16 : at::kFloat)),
      m_input(toTensor(input).to(torchDevice(model.classifier.device))), m_model(&model.classifier),
      m_runsOften(m_input.is_cuda()), m_progress(progress),
      m_cancellation(std::make_shared<Progress>(progress)) {}

Runner Runner::through(Graph graph) const {
    Runner changed = *this;
    changed.m_kept = std::make_shared<KeptWork>();
    changed.m_facts =
        factsOf(*changed.m_kept, std::make_shared<const Graph>(std::move(graph)), m_facts->type);
    changed.m_runsOften = m_input.is_cuda();
    return changed;
}

std::vector<at::Tensor> Runner::run(const Graph& variant, const at::Tensor& inputs,
                                    const Observer& observe) const {
    int count = 0;
    return interpret(variant, inputs.to(m_facts->type), m_progress,
                     [&](const Node& node, Slot slot, const at::Tensor& value) {
                         if (++count % kNodesBetweenCancellations == 0 && value.requires_grad()) {
                             value.register_hook([weak = std::weak_ptr(m_cancellation)](const at::Tensor&) {
                                 if (const auto progress = weak.lock()) {
                                     progress->throwIfCancelled();
                                 }
                             });
                         }
                         if (observe) {
                             observe(node, slot, value);
                         }
                     });
}

std::shared_ptr<const TunedGraph> Runner::tuned(const Variant& variant) const {
    const std::scoped_lock lock(m_kept->tuning);
    for (const auto& kept : m_kept->tuned) {
        if (kept->isOf(m_facts->source, m_facts->type, variant)) {
            return kept;
        }
    }
    m_progress.report("Preparing the model for many runs");
    const ReusedBuffers buffers;
    if (m_input.is_cuda()) {
        m_kept->tuned.resize(std::min(m_kept->tuned.size(), kTunedGraphsOnCuda - 1));
    } else { // one for a folder's CAMs, and one for the picture that is looked at meanwhile
        std::erase_if(m_kept->tuned,
                      [&](const auto& kept) { return kept->isTapped() == variant.tap.has_value(); });
    }
    return m_kept->tuned.emplace_front(
        std::make_shared<TunedGraph>(m_facts->source, m_facts->type, variant, m_input));
}

Replay::Tensors Runner::deriveThrough(const Graph& variant, const Replay::Tensors& given) const {
    const bool isTapped = std::ranges::count(variant.outputs, kTap, &NamedSlot::name) > 0;
    const at::Tensor pixels = given.front().detach().requires_grad_(!isTapped);
    const std::vector<at::Tensor> outputs = run(variant, pixels);
    return goBackward(target(), given.back(), target().logitsIn(variant, outputs),
                      isTapped ? outputs[variant.placeOfOutput(kTap)] : pixels, /*keepsGraph=*/false);
}

/// With a class after the inputs, it goes backward too.
Replay::Tensors Runner::runTuned(const Variant& variant, const Replay::Tensors& inputs) const {
    const std::shared_ptr<const TunedGraph> fast = tuned(variant);
    const bool goesBackward = inputs.size() > 1;
    const auto work = [&](const Replay::Tensors& given) {
        return goesBackward ? deriveThrough(fast->graph(), given) : run(fast->graph(), given.front());
    };
    // A captured backward pass would keep the region, the box or the other embedding that it first saw.
    const bool canReplay = inputs.front().size(0) == 1 && (!goesBackward || target().readsPlainRow());
    Replay* replay = canReplay ? fast->replay(goesBackward) : nullptr;
    return replay != nullptr ? replay->run(inputs, work) : work(inputs);
}

std::vector<at::Tensor> Runner::outputsOf(const at::Tensor& inputs) const {
    return m_runsOften ? runTuned({}, {inputs}) : run(graph(), inputs);
}

at::Tensor Runner::logitsOf(const at::Tensor& inputs) const {
    return target().logitsIn(graph(), outputsOf(inputs));
}

at::Tensor Runner::chancesOf(const at::Tensor& inputs) const {
    const std::int64_t index = target().index.value();
    if (m_aim.proposals) {
        return Proposals(*m_model, graph(), outputsOf(inputs))
            .chancesOf(*m_aim.proposals, target().step.value(), index);
    }
    return target().probabilitiesOf(logitsOf(inputs)).select(1, index);
}

at::Tensor Runner::maskWeightsOf(const at::Tensor& inputs) const {
    const bool isBoxsOwnClass =
        m_aim.proposals && m_aim.found.detections[m_aim.found.box].prediction.index == target().index;
    if (!isBoxsOwnClass) {
        return chancesOf(inputs);
    }
    return Proposals(*m_model, graph(), outputsOf(inputs))
        .likenessTo(*m_aim.proposals, target().step.value());
}

Derivative Runner::derive(const Variant& variant, const at::Tensor& inputs) const {
    if (m_known && m_known->first == variant && inputs.is_same(m_input)) {
        return m_known->second;
    }
    const at::Tensor chosen = target().indexOn(m_input.device());
    Replay::Tensors results;
    if (m_runsOften) {
        results = runTuned(variant, {inputs, chosen});
    } else if (!variant.tap) {
        results = deriveThrough(variant.of(graph()), {inputs, chosen});
    } else {
        const std::scoped_lock lock(m_kept->tapping);
        TappedPass& pass = m_kept->tapped;
        if (pass.graph != m_facts->graph || pass.variant != variant || !pass.input.equal(inputs)) {
            pass = {};
            pass = {m_facts->graph, variant, inputs, run(variant.of(graph()), inputs)};
        }
        results = goBackward(target(), chosen, target().logitsIn(graph(), pass.outputs), pass.outputs.back(),
                             /*keepsGraph=*/true);
    }
    return {results[0], results[1], results[2]};
}

at::Tensor Runner::tappedIn(const Variant& variant, const at::Tensor& inputs) const {
    const c10::NoGradGuard noGradients;
    return run(tuned(variant)->graph(), inputs).back().detach().to(at::kFloat);
}

void Runner::inBatches(const std::string& activity, std::int64_t count, const MakeBatch& make,
                       const TakeBatch& take) {
    expectManyRuns();
    const std::int64_t size = batchSizeFor(count);
    const ReusedBuffers buffers;
    for (std::int64_t first = 0; first < count; first += size) {
        m_progress.report(activity, first, count);
        take(first, make(first, std::min(size, count - first)));
    }
}

std::unique_ptr<PatchRunner> Runner::patchRunner() const {
    const std::shared_ptr<const TunedGraph> fast = tuned({});
    return m_input.is_cpu() && target().readsPlainRow() && PatchRunner::helps(fast->graph())
               ? std::make_unique<PatchRunner>(fast->graph(), m_input, m_progress)
               : nullptr;
}

std::string Runner::firstNonFiniteLayer() const {
    std::string layer;
    run(graph(), m_input, [&](const Node& node, Slot, const at::Tensor& value) {
        // A mask of minus infinity before a softmax is as it should be.
        if (layer.empty() &&
            (value.isnan().any().item<bool>() || (!node.calls("aten::masked_fill") && !allFinite(value)))) {
            layer = node.layer;
        }
    });
    return layer;
}

void Runner::refuseNonFinite(const at::Tensor& results) const {
    if (!allFinite(results)) {
        throw Error(fmt::format("the model's scores are NaN or infinite, from the layer {} on",
                                inQuotes(firstNonFiniteLayer())),
                    "Check that layer's weights: training may have diverged.");
    }
}

} // namespace loupe
