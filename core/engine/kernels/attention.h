#pragma once

#include <ATen/core/Tensor.h>

namespace loupe {

/// The softmax [batch, heads, queries, keys] that attention works with and never stores. The keys may have
/// fewer heads. With a `cap`, each score is first cap · tanh(score / cap).
at::Tensor attentionWeights(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& bias,
                            double scale, double cap);

} // namespace loupe
