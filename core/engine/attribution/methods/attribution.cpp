#include "core/engine/attribution/methods/attribution.h"

#include "core/engine/attribution/methods/methods.h"
#include "core/engine/graph/layers.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/detail/CUDAHooksInterface.h>

#include <chrono>

namespace loupe {
namespace {

constexpr auto kPartialInterval = std::chrono::milliseconds(200);

} // namespace

const Layer& Attribution::layer() const {
    const Layer* known = m_options.layer.empty() ? findLayerFor(m_runner.target(), graph())
                                                 : &findLayer(graph().layers, m_options.layer);
    if (known == nullptr) {
        known = m_runner.facts().defaultLayer;
    }
    if (known == nullptr) {
        throw Error("the model has no layer with rows and columns for a CAM to map",
                    "Choose a method that works at the input, such as gradient.");
    }
    const Layer& layer = *known;
    if (!gridOf(graph(), layer.output)) {
        throw Error(fmt::format("the layer {} gives {}, which has no rows and columns to map",
                                inQuotes(layer.name), formatShape(graph().shapes.at(layer.output))),
                    "Choose a layer before the pooling.");
    }
    return layer;
}

at::Generator Attribution::randomNumbers(at::Device device) const {
    at::Generator generator = device.is_cpu() ? at::detail::createCPUGenerator()
                                              : at::detail::getCUDAHooks().getNewGenerator(device.index());
    generator.set_current_seed(m_options.seed);
    return generator;
}

void Attribution::observeRun(const Observer& observe) {
    adoptLogits(m_runner.target().logitsIn(graph(), m_runner.run(graph(), input(), observe)));
}

void Attribution::adoptLogits(const at::Tensor& logits) {
    m_logits = logits.detach().cpu();
    m_runner.refuseNonFinite(m_logits);
    if (!m_runner.target().index) {
        m_runner.aimAt(m_runner.target().topOf(m_logits));
    }
}

const at::Tensor& Attribution::logits() {
    if (!m_logits.defined()) {
        adoptLogits(m_runner.logitsOf(input()));
    }
    return m_logits;
}

std::int64_t Attribution::target() {
    logits();
    return m_runner.target().index.value();
}

at::Tensor Attribution::scoresIn(const at::Tensor& logits) {
    target();
    return m_runner.target().scoresIn(logits);
}

at::Tensor Attribution::inputGradient(Graph (*change)(Graph)) {
    const Derivative derivative = m_runner.derive({change}, input());
    adoptLogits(derivative.logits);
    return derivative.gradient;
}

at::Tensor Attribution::gradientsAt(const at::Tensor& inputs) {
    target(); // the top class of the input itself, and not of these
    return m_runner.derive({}, inputs).gradient;
}

LayerView Attribution::viewLayer() {
    const Slot value = layer().output;
    const Grid grid = gridOf(graph(), value).value();
    const Derivative derivative = m_runner.derive({.tap = value}, input());
    adoptLogits(derivative.logits);
    LayerView view{grid.toMaps(derivative.value), grid.toMaps(derivative.gradient)};
    if (grid.prefix > 0 && !view.gradients.any().item<bool>()) {
        warnings.emplace_back("After the last attention only the class token counts, so no gradient reaches "
                              "this layer's patches. Choose an earlier layer.");
    }
    return view;
}

void Attribution::accumulate(std::int64_t count, const MakeBatch& make, const TakeBatch& take,
                             const std::function<at::Tensor()>& mapSoFar) {
    m_runner.expectManyRuns();
    logits();
    m_runner.inBatches(fmt::format("Computing {}", findMethod(m_options.method).title), count, make,
                       [&](std::int64_t first, const at::Tensor& batch) {
                           take(first, batch);
                           reportShare(first + batch.size(0), count, mapSoFar);
                       });
}

void Attribution::reportShare(std::int64_t done, std::int64_t count,
                              const std::function<at::Tensor()>& mapSoFar) {
    m_runner.progress().report(fmt::format("Computing {}", findMethod(m_options.method).title), done, count);
    if (showPartial && done < count && std::chrono::steady_clock::now() >= m_nextShowing) {
        showPartial(mapSoFar(), static_cast<double>(done) / static_cast<double>(count));
        m_nextShowing = std::chrono::steady_clock::now() + kPartialInterval;
    }
}

} // namespace loupe
