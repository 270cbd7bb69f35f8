#include "core/saliency/methods/attribution.h"

#include "core/model/layers.h"
#include "core/model/passes/passes.h"
#include "core/saliency/methods/methods.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/zeros_like.h>

#include <chrono>

namespace loupe {
namespace {

constexpr auto kPartialInterval = std::chrono::milliseconds(200);

} // namespace

const Layer& Attribution::layer() const {
    const Layer& layer =
        m_options.layer.empty() ? defaultLayer(graph()) : findLayer(graph(), m_options.layer);
    if (!gridOf(graph(), layer.output)) {
        throw Error(fmt::format("the layer {} gives {}, which has no rows and columns to map",
                                inQuotes(layer.name), formatShape(graph().shapes.at(layer.output))),
                    "Choose a layer before the pooling.");
    }
    return layer;
}

at::Generator Attribution::randomNumbers() const {
    return at::detail::createCPUGenerator(m_options.seed);
}

std::vector<at::Tensor> Attribution::forward(const Graph& variant, const at::Tensor& input,
                                             const Observer& observe) {
    std::vector<at::Tensor> outputs = m_runner.run(variant, input, observe);
    adoptLogits(outputs.front());
    return outputs;
}

void Attribution::adoptLogits(const at::Tensor& logits) {
    m_logits = logits.detach();
    if (!allFinite(m_logits)) {
        throw Error(fmt::format("the model's scores are NaN or infinite, from the layer {} on",
                                inQuotes(m_runner.firstNonFiniteLayer())),
                    "Check that layer's weights: training may have diverged.");
    }
    if (!m_target) {
        m_target = (m_logits.numel() == 1 ? m_logits.gt(0) : m_logits.argmax()).item<std::int64_t>();
    }
}

const at::Tensor& Attribution::logits() {
    if (!m_logits.defined()) {
        forward(graph(), input());
    }
    return m_logits;
}

std::int64_t Attribution::target() {
    logits();
    return m_target.value();
}

at::Tensor Attribution::scoresIn(const at::Tensor& logits) {
    if (logits.size(1) == 1) { // one logit speaks for class 1, and against class 0
        return logits.flatten().mul(target() == 1 ? 1 : -1);
    }
    return logits.select(1, target());
}

at::Tensor Attribution::gradientOf(const at::Tensor& logits, const at::Tensor& leaf, bool keepsGraph) {
    if (logits.requires_grad()) {
        scoresIn(logits).sum().backward({}, keepsGraph);
    }
    return leaf.grad().defined() ? leaf.grad() : at::zeros_like(leaf); // the model may detach its features
}

at::Tensor Attribution::inputGradient(const Graph& variant) {
    const at::Tensor pixels = input().detach().requires_grad_();
    return gradientOf(forward(variant, pixels).front(), pixels);
}

at::Tensor Attribution::gradientsAt(const at::Tensor& inputs) {
    const at::Tensor pixels = inputs.detach().requires_grad_();
    return gradientOf(m_runner.logitsOf(pixels), pixels);
}

LayerView Attribution::viewLayer() {
    const Slot value = layer().output;
    const Grid grid = gridOf(graph(), value).value();
    LayerView view;
    m_runner.useTappedPass(value, [&](const at::Tensor& logits, const at::Tensor& tapped) {
        adoptLogits(logits);
        view = {grid.toMaps(tapped.detach().to(at::kFloat)),
                grid.toMaps(gradientOf(logits, tapped, /*keepsGraph=*/true).to(at::kFloat))};
    });
    if (grid.prefix > 0 && !view.gradients.any().item<bool>()) {
        warnings.emplace_back("After the last attention only the class token counts, so no gradient reaches "
                              "this layer's patches. Choose an earlier layer.");
    }
    return view;
}

void Attribution::accumulate(std::int64_t count, const std::function<at::Tensor(std::int64_t)>& make,
                             const std::function<void(std::int64_t, const at::Tensor&)>& take,
                             const std::function<at::Tensor()>& mapSoFar) {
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
