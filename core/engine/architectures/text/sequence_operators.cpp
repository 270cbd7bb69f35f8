#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/where.h>
#include <torch/library.h>

#include <cmath>

namespace loupe {
namespace {

/// Not -inf, so that a row of padding, which sees nothing, gives no NaN.
constexpr double kHidden = -1e30;

/// [batch, 1, 1, keys]
at::Tensor paddingBias(const at::Tensor& mask) {
    return mask.eq(0).to(at::kFloat).mul_(kHidden).unsqueeze(1).unsqueeze(1);
}

/// [batch, 1, queries, keys], where no query sees a later step.
at::Tensor causalBias(const at::Tensor& mask, const at::Tensor& ids) {
    const std::int64_t queries = ids.size(1);
    return paddingBias(mask).add(
        at::ones({queries, mask.size(1)}, mask.options()).triu_(mask.size(1) - queries + 1).mul_(kHidden));
}

/// Padding takes no position.
at::Tensor positionsOf(const at::Tensor& mask, const at::Tensor& ids) {
    return mask.cumsum(1).narrow(1, -ids.size(1), ids.size(1)).sub(1).clamp_min(0).to(at::kLong);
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
    return at::embedding(table, bucket).t().contiguous().unfold(1, keys, 1).flip(1).unsqueeze(0);
}

} // namespace

// These depend on the lengths, which a graph does not know. A mask is [batch, keys], of ones and zeros, and
// the ids are those of its last steps.
TORCH_LIBRARY_FRAGMENT(loupe, library) {
    library.def("padding_bias(Tensor mask) -> Tensor", &paddingBias);
    library.def("causal_bias(Tensor mask, Tensor ids) -> Tensor", &causalBias);
    library.def("positions(Tensor mask, Tensor ids) -> Tensor", &positionsOf);
    library.def(
        "distance_bias(Tensor mask, Tensor ids, Tensor table, int farthest, bool looks_ahead) -> Tensor",
        &distanceBias);
}

} // namespace loupe
