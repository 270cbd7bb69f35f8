#include "core/engine/attribution/input_batches.h"

#include "core/engine/graph/tensors.h"

#include <ATen/ops/cat.h>

namespace loupe {

at::Tensor batchFrom(std::span<const FloatArray> inputs, const Runner& runner, const Variant& variant) {
    const auto other = std::ranges::find_if(
        inputs, [&](const FloatArray& input) { return input.shape != inputs.front().shape; });
    const bool isBatchFirst = runner.graph().shapes.at(variant.tap.value()).front() == 1;
    const std::int64_t alike = other - inputs.begin();
    const std::int64_t count = isBatchFirst ? std::min(alike, runner.batchSizeFor(alike, variant)) : 1;
    std::vector<at::Tensor> rows;
    std::ranges::transform(inputs.first(count), std::back_inserter(rows), toTensor);
    return at::cat(rows).to(runner.input().device());
}

} // namespace loupe
