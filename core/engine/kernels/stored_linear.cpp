#include "core/engine/kernels/intra_op.h"
#include "core/engine/kernels/stored_product.h"

#include <ATen/ops/embedding.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

namespace loupe {
namespace {

/// Below this many multiply-adds, waking a thread costs more than it saves.
constexpr std::int64_t kLeastWorkOfThread = 1 << 15;
/// Weights that are widened at once for a backward pass.
constexpr std::int64_t kWeightsWidenedAtOnce = 1 << 20;

at::Tensor storedLinear(const at::Tensor& input, const at::Tensor& weights, const at::Tensor& bias) {
    if (!input.is_cpu()) {
        return at::linear(input, weights.to(at::kFloat), bias);
    }
    const at::Tensor rows = input.contiguous();
    TORCH_CHECK(weights.is_contiguous() && rows.size(-1) == weights.size(1), "the widths differ");
    at::DimVector shape(rows.sizes());
    shape.back() = weights.size(0);
    at::Tensor output = at::empty(shape, at::kFloat);
    const StoredProduct product{.input = rows.const_data_ptr<float>(),
                                .weights = weights.const_data_ptr(),
                                .type = weights.scalar_type() == at::kBFloat16 ? StoredType::BFloat16
                                        : weights.scalar_type() == at::kHalf   ? StoredType::Float16
                                                                               : StoredType::Float32,
                                .bias = bias.defined() ? bias.const_data_ptr<float>() : nullptr,
                                .out = output.mutable_data_ptr<float>(),
                                .rows = rows.numel() / weights.size(1),
                                .depth = weights.size(1),
                                .width = weights.size(0)};
    const std::int64_t groups = (product.width + kStoredProductColumns - 1) / kStoredProductColumns;
    const std::int64_t grain = 1 + (kLeastWorkOfThread / (1 + (rows.numel() * kStoredProductColumns)));
    shareIntraOp(groups, grain, [&](std::int64_t first, std::int64_t end) {
        multiplyStored(product, first * kStoredProductColumns,
                       std::min(end * kStoredProductColumns, product.width));
    });
    return output;
}

/// Only the input has a gradient, so nothing of it is kept.
struct StoredLinear : torch::autograd::Function<StoredLinear> {
    static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& input,
                              const at::Tensor& weights, const std::optional<at::Tensor>& bias) {
        context->saved_data["weights"] = weights;
        return storedLinear(input, weights, bias.value_or(at::Tensor()));
    }

    static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                   const torch::autograd::variable_list& gradients) {
        const at::Tensor weights = context->saved_data["weights"].toTensor();
        const at::Tensor passed = gradients[0].reshape({-1, weights.size(0)});
        at::Tensor sum = at::zeros({passed.size(0), weights.size(1)}, passed.options());
        const std::int64_t rows = 1 + (kWeightsWidenedAtOnce / weights.size(1));
        for (std::int64_t first = 0; first < weights.size(0); first += rows) {
            sum.addmm_(passed.slice(1, first, first + rows),
                       weights.slice(0, first, first + rows).to(at::kFloat));
        }
        at::DimVector shape(gradients[0].sizes());
        shape.back() = weights.size(1);
        return {sum.view(shape), {}, {}};
    }
};

} // namespace

// As ATen's of the same names, for weights that stay in 16 bits while the arithmetic is float32.
TORCH_LIBRARY_FRAGMENT(loupe, library) {
    library.def(
        "linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor",
        [](const at::Tensor& input, const at::Tensor& weights, const std::optional<at::Tensor>& bias) {
            return input.requires_grad() ? StoredLinear::apply(input, weights, bias)
                                         : storedLinear(input, weights, bias.value_or(at::Tensor()));
        });
    library.def("embedding(Tensor weight, Tensor indices) -> Tensor",
                [](const at::Tensor& table, const at::Tensor& ids) {
                    return at::embedding(table, ids).to(at::kFloat);
                });
}

} // namespace loupe
