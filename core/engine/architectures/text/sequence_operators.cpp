#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>
#include <torch/library.h>

#include <cmath>

namespace loupe {
namespace {

/// Attention gives zeros for a step of padding that sees nothing, as it does in transformers.
at::Tensor biasThatHides(const at::Tensor& hidden) {
    return at::zeros_like(hidden, at::kFloat).masked_fill_(hidden, -INFINITY);
}

/// [batch, 1, 1, keys]
at::Tensor paddingBias(const at::Tensor& mask) {
    return biasThatHides(mask.eq(0)).unsqueeze(1).unsqueeze(1);
}

/// The places of the ids among all the steps, with padding counted.
at::Tensor stepNumbers(const at::Tensor& mask, const at::Tensor& ids) {
    return at::arange(mask.size(1) - ids.size(1), mask.size(1), ids.options()).expand(ids.sizes());
}

/// [batch, 1, queries, keys], where no query sees a later step, nor with a window one too far back.
at::Tensor causalBias(const at::Tensor& mask, const at::Tensor& ids, std::int64_t window) {
    const at::Tensor keys = at::arange(mask.size(1), ids.options());
    const at::Tensor queries = keys.narrow(0, -ids.size(1), ids.size(1)).unsqueeze(1);
    at::Tensor hidden = keys.gt(queries);
    if (window > 0) {
        hidden.logical_or_(keys.le(queries.sub(window)));
    }
    return biasThatHides(hidden.logical_or(mask.eq(0).unsqueeze(1).unsqueeze(1)));
}

/// Padding takes no position.
at::Tensor positionsOf(const at::Tensor& mask, const at::Tensor& ids) {
    return mask.cumsum(1).narrow(1, -ids.size(1), ids.size(1)).sub(1).clamp_min(0).to(at::kLong);
}

/// RoBERTa counts the tokens that are not its pad, from that token's id on.
at::Tensor positionsAfterPad(const at::Tensor& ids, std::int64_t pad) {
    const at::Tensor counts = ids.ne(pad);
    return counts.cumsum(1).mul(counts).add(pad);
}

/// [batch, 1, steps, width of a head / 2]
at::Tensor rotaryAngles(const at::Tensor& positions, const at::Tensor& frequencies) {
    return positions.to(at::kFloat).unsqueeze(1).unsqueeze(3).mul(frequencies);
}

/// T5's bias [1, heads, queries, keys], from its table [buckets, heads]. Near distances have a bucket each,
/// and far ones share them.
at::Tensor distanceBias(const at::Tensor& mask, const at::Tensor& ids, const at::Tensor& table,
                        std::int64_t farthest, bool looksAhead) {
    const std::int64_t queries = ids.size(1);
    const std::int64_t keys = mask.size(1);
    const at::Tensor ahead = at::arange(1 - keys, queries, table.options().dtype(at::kLong));
    const at::Tensor distance = looksAhead ? ahead.abs() : ahead.neg().clamp_min(0);
    const std::int64_t buckets = table.size(0) / (looksAhead ? 2 : 1);
    const std::int64_t exact = buckets / 2;
    const at::Tensor far = distance.to(at::kFloat)
                               .div(exact)
                               .log()
                               .div(std::log(static_cast<double>(farthest) / static_cast<double>(exact)))
                               .mul(buckets - exact)
                               .to(at::kLong)
                               .add(exact)
                               .clamp(0, buckets - 1);
    const at::Tensor bucket =
        at::where(distance.lt(exact), distance, far).add(ahead.gt(0).to(at::kLong), looksAhead ? buckets : 0);
    // Each query sees a window of these distances, and the last query the first window.
    return at::embedding(table, bucket)
        .to(at::kFloat)
        .t()
        .contiguous()
        .unfold(1, keys, 1)
        .flip(1)
        .unsqueeze(0);
}

} // namespace

// These depend on the lengths, which a graph does not know. A mask is [batch, keys], of ones and zeros, and
// the ids are those of its last steps.
TORCH_LIBRARY_FRAGMENT(loupe, library) {
    library.def("padding_bias(Tensor mask) -> Tensor", &paddingBias);
    library.def("causal_bias(Tensor mask, Tensor ids, int window=0) -> Tensor", &causalBias);
    library.def("positions(Tensor mask, Tensor ids) -> Tensor", &positionsOf);
    library.def("step_numbers(Tensor mask, Tensor ids) -> Tensor", &stepNumbers);
    library.def("positions_after_pad(Tensor ids, int pad) -> Tensor", &positionsAfterPad);
    library.def("first_segment(Tensor ids) -> Tensor",
                [](const at::Tensor& ids) { return at::zeros_like(ids); });
    library.def("rotary_cosines(Tensor positions, Tensor frequencies, float gain) -> Tensor",
                [](const at::Tensor& positions, const at::Tensor& frequencies, double gain) {
                    return rotaryAngles(positions, frequencies).cos_().mul_(gain);
                });
    library.def("rotary_sines(Tensor positions, Tensor frequencies, float gain) -> Tensor",
                [](const at::Tensor& positions, const at::Tensor& frequencies, double gain) {
                    return rotaryAngles(positions, frequencies).sin_().mul_(gain);
                });
    library.def(
        "distance_bias(Tensor mask, Tensor ids, Tensor table, int farthest, bool looks_ahead) -> Tensor",
        &distanceBias);
}

} // namespace loupe
