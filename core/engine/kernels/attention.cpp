#include "core/engine/kernels/attention.h"

#include "core/base/vectorised.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/rms_norm.h>
#include <torch/library.h>

#include <cmath>

namespace loupe {
namespace {

/// Scores of one head that capped attention holds at once.
constexpr std::int64_t kMostCappedScores = 1 << 20;
/// Past this, ATen's threads repay its several passes.
constexpr std::int64_t kMostNumbersInOnePass = 1 << 18;

at::Tensor softCapped(const at::Tensor& scores, double cap) {
    return scores.div(cap).tanh().mul(cap);
}

/// Each head of `shared` serves several of `own` in a row.
at::Tensor productWithShared(const at::Tensor& own, const at::Tensor& shared) {
    return own.reshape({own.size(0), shared.size(1), -1, own.size(3)})
        .matmul(shared)
        .view({own.size(0), own.size(1), own.size(2), -1});
}

at::Tensor cappedAttention(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                           const at::Tensor& bias, double scale, double cap) {
    const std::int64_t rows = 1 + (kMostCappedScores / keys.size(2));
    std::vector<at::Tensor> parts;
    for (std::int64_t first = 0; first < queries.size(2); first += rows) {
        parts.push_back(productWithShared(attentionWeights(queries.slice(2, first, first + rows), keys,
                                                           bias.slice(2, first, first + rows), scale, cap),
                                          values));
    }
    return at::cat(parts, 2);
}

/// A step of generation spends more on calling ATen's small operators than they spend on it.
bool isWorthOnePass(const at::Tensor& input) {
    return input.is_cpu() && !input.requires_grad() && input.numel() <= kMostNumbersInOnePass;
}

LOUPE_VECTORISED void normaliseRow(const float* row, const float* gain, std::int64_t width, float epsilon,
                                   float* out) {
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (std::int64_t at = 0; at < width; ++at) {
        squares += row[at] * row[at];
    }
    const float factor = 1 / std::sqrt((squares / static_cast<float>(width)) + epsilon);
#pragma omp simd
    for (std::int64_t at = 0; at < width; ++at) {
        out[at] = row[at] * factor * gain[at];
    }
}

at::Tensor rmsNorm(const at::Tensor& input, at::IntArrayRef shape, const at::Tensor& gain, double epsilon) {
    if (!isWorthOnePass(input)) {
        return at::rms_norm(input, shape, gain, epsilon);
    }
    const at::Tensor rows = input.contiguous();
    at::Tensor output = at::empty(rows.sizes(), at::kFloat);
    for (std::int64_t first = 0; first < rows.numel(); first += shape[0]) {
        normaliseRow(rows.const_data_ptr<float>() + first, gain.const_data_ptr<float>(), shape[0],
                     static_cast<float>(epsilon), output.mutable_data_ptr<float>() + first);
    }
    return output;
}

LOUPE_VECTORISED void rotateRow(const float* row, const float* cosines, const float* sines, std::int64_t half,
                                float* out) {
#pragma omp simd
    for (std::int64_t at = 0; at < half; ++at) {
        out[at] = (row[at] * cosines[at]) - (row[half + at] * sines[at]);
        out[half + at] = (row[half + at] * cosines[at]) + (row[at] * sines[at]);
    }
}

/// Number i of a head turns with number i + half. The angles are [batch, 1, steps, half].
at::Tensor rotated(const at::Tensor& heads, const at::Tensor& cosines, const at::Tensor& sines) {
    const std::int64_t half = cosines.size(3);
    if (!isWorthOnePass(heads) || !cosines.is_contiguous() || !sines.is_contiguous()) {
        const at::Tensor first = heads.narrow(3, 0, half);
        const at::Tensor second = heads.narrow(3, half, half);
        return at::cat(
            {first.mul(cosines).addcmul(second, sines, -1), second.mul(cosines).addcmul(first, sines)}, 3);
    }
    const at::Tensor rows = heads.contiguous();
    const std::int64_t steps = rows.size(2);
    at::Tensor output = at::empty(rows.sizes(), at::kFloat);
    for (std::int64_t row = 0; row < rows.numel() / (2 * half); ++row) {
        const std::int64_t angles = ((row / (rows.size(1) * steps) * steps) + (row % steps)) * half;
        rotateRow(rows.const_data_ptr<float>() + (2 * half * row), cosines.const_data_ptr<float>() + angles,
                  sines.const_data_ptr<float>() + angles, half,
                  output.mutable_data_ptr<float>() + (2 * half * row));
    }
    return output;
}

/// A concatenation along the steps that leaves room after them, and uses the room that it finds. So the same
/// past must not be continued twice.
at::Tensor appendSteps(const at::Tensor& past, const at::Tensor& fresh) {
    constexpr std::int64_t kSpareSteps = 32;
    const std::int64_t before = past.size(2);
    const std::int64_t steps = before + fresh.size(2);
    const std::int64_t width = fresh.size(3);
    const bool hasRoom = before > 0 && past.stride(2) == width && past.stride(1) >= steps * width;
    const at::Tensor all =
        hasRoom ? past.as_strided({past.size(0), past.size(1), steps, width}, past.strides())
                : at::empty({fresh.size(0), fresh.size(1), steps + (steps / 8) + kSpareSteps, width},
                            fresh.options())
                      .narrow(2, 0, steps);
    if (!hasRoom) {
        all.narrow(2, 0, before).copy_(past);
    }
    all.narrow(2, before, fresh.size(2)).copy_(fresh);
    return all;
}

} // namespace

at::Tensor attentionWeights(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& bias,
                            double scale, double cap) {
    const at::Tensor scores = productWithShared(queries, keys.transpose(2, 3)).mul(scale);
    const at::Tensor seesNothing = bias.amax(-1, /*keepdim=*/true).isinf();
    return (cap > 0 ? softCapped(scores, cap) : scores).add(bias).softmax(-1).masked_fill(seesNothing, 0);
}

// What the blocks of today's decoders need beside ATen's operators.
TORCH_LIBRARY_FRAGMENT(loupe, library) {
    library.def("soft_cap(Tensor scores, float cap) -> Tensor", &softCapped);
    library.def(
        "capped_scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor attn_mask, "
        "float scale, float cap) -> Tensor",
        &cappedAttention);
    library.def("rms_norm(Tensor input, int[] normalized_shape, Tensor weight, float eps) -> Tensor",
                &rmsNorm);
    library.def("rotate(Tensor heads, Tensor cosines, Tensor sines) -> Tensor", &rotated);
    library.def("append_steps(Tensor past, Tensor fresh) -> Tensor", &appendSteps);
}

} // namespace loupe
