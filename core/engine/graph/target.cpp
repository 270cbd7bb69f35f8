#include "core/engine/graph/target.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/cosine_similarity.h>
#include <ATen/ops/full.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

namespace loupe {
namespace {

constexpr std::int64_t kTopIndex = -1;

} // namespace

at::Tensor Target::logitsIn(const Graph& graph, const std::vector<at::Tensor>& outputs) const {
    const at::Tensor& chosen = outputs.at(graph.placeOfOutput(output));
    if (like.defined()) {
        return at::cosine_similarity(chosen.to(at::kFloat), like, 1).unsqueeze(1);
    }
    if (region.defined()) {
        return chosen.to(at::kFloat).mul(region).sum({2, 3});
    }
    return (step ? chosen.select(1, *step) : chosen).to(at::kFloat);
}

at::Tensor Target::probabilitiesOf(const at::Tensor& logits) const {
    at::Tensor exact = logits.to(at::kDouble);
    if (givesValues(task)) {
        return exact;
    }
    if (region.defined()) {
        exact = exact.div(region.sum().item<double>());
    }
    if (isBinary(logits)) { // a sigmoid is a softmax against zero
        return at::cat({at::zeros_like(exact), exact}, 1).softmax(1);
    }
    return scoresEachAlone ? exact.sigmoid() : exact.softmax(1);
}

std::int64_t Target::topOf(const at::Tensor& logits) const {
    return (isBinary(logits) ? logits[0].gt(0) : logits[0].argmax()).item<std::int64_t>();
}

at::Tensor Target::scoresIn(const at::Tensor& logits) const {
    if (isBinary(logits)) {
        return logits.flatten().mul(index.value() == 1 ? 1 : -1);
    }
    return logits.select(1, index.value());
}

at::Tensor Target::indexOn(at::Device device) const {
    return at::full({}, index.value_or(kTopIndex), at::TensorOptions(device).dtype(at::kLong));
}

at::Tensor Target::seedFor(const at::Tensor& logits, const at::Tensor& chosen) const {
    const at::Tensor top = isBinary(logits) ? logits.gt(0) : logits.argmax(1, /*keepdim=*/true);
    const at::Tensor settled = at::where(chosen.eq(kTopIndex), top, chosen);
    const at::Tensor seed =
        isBinary(logits) ? settled.mul(2).sub(1) : at::arange(logits.size(1), chosen.options()).eq(settled);
    return seed.to(at::kFloat).expand_as(logits);
}

} // namespace loupe
