#include "core/engine/architectures/text/transformer.h"

#include "core/engine/kernels/packed_layer.h"
#include "core/tensor/numbers.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/tensor.h>
#include <fmt/ranges.h>

#include <ranges>

namespace loupe {
namespace {

/// Not -inf, so that a row of padding, which sees nothing, gives no NaN.
constexpr double kHidden = -1e30;

at::Tensor byHeads(const at::Tensor& values, std::int64_t heads) {
    return values.view({values.size(0), values.size(1), heads, -1}).transpose(1, 2);
}

} // namespace

Dense::Dense(const at::Tensor& weights, const at::Tensor& bias)
    : m_bias(bias.defined() ? bias.contiguous() : bias) {
    if (weights.is_cpu()) {
        m_packed = std::make_shared<PackedMatrix>(weights.const_data_ptr<float>(), weights.size(0),
                                                  weights.size(1), weights.stride(0), weights.stride(1), 1);
    } else {
        m_weights = weights;
    }
}

at::Tensor Dense::operator()(const at::Tensor& input) const {
    return m_packed ? packedLinear(input, *m_packed, m_bias) : at::linear(input, m_weights.t(), m_bias);
}

at::Tensor Norm::operator()(const at::Tensor& input) const {
    if (bias.defined()) {
        return at::layer_norm(input, gain.sizes(), gain, bias, epsilon);
    }
    return input.mul(input.square().mean(-1, /*keepdim=*/true).add_(epsilon).rsqrt_()).mul_(gain);
}

KeysAndValues Attention::remember(const at::Tensor& input) const {
    return {byHeads(key(input), heads), byHeads(value(input), heads)};
}

at::Tensor Attention::attend(const at::Tensor& input, const KeysAndValues& memory,
                             const at::Tensor& bias) const {
    return output(at::scaled_dot_product_attention(byHeads(query(input), heads), memory.keys, memory.values,
                                                   bias, 0, /*is_causal=*/false, scale)
                      .transpose(1, 2)
                      .flatten(2));
}

Activation activationNamed(const std::string& name) {
    const std::map<std::string, Activation> known{
        {"gelu", [](const at::Tensor& x) { return at::gelu(x); }},
        {"gelu_new", [](const at::Tensor& x) { return at::gelu(x, "tanh"); }},
        {"gelu_pytorch_tanh", [](const at::Tensor& x) { return at::gelu(x, "tanh"); }},
        {"relu", [](const at::Tensor& x) { return x.relu(); }},
        {"silu", [](const at::Tensor& x) { return at::silu(x); }}};
    if (!known.contains(name)) {
        throw Error(fmt::format("its activation {} is not supported", inQuotes(name)),
                    fmt::format("These are: {}.", fmt::join(known | std::views::keys, ", ")));
    }
    return known.at(name);
}

at::Tensor Block::operator()(at::Tensor hidden, const at::Tensor& bias, KeysAndValues& past,
                             const KeysAndValues& source, const at::Tensor& sourceBias) const {
    const auto addBranch = [&](const Norm& norm, const auto& branch) {
        hidden = normsFirst ? branch(norm(hidden)).add_(hidden) : norm(branch(hidden).add_(hidden));
    };
    addBranch(selfNorm, [&](const at::Tensor& input) {
        const KeysAndValues own = self.remember(input);
        past = past.keys.defined()
                   ? KeysAndValues{at::cat({past.keys, own.keys}, 2), at::cat({past.values, own.values}, 2)}
                   : own;
        return self.attend(input, past, bias);
    });
    if (cross) {
        addBranch(crossNorm,
                  [&](const at::Tensor& input) { return cross->attend(input, source, sourceBias); });
    }
    addBranch(feedNorm, [&](const at::Tensor& input) {
        return narrow(gate ? activation(widen(input)).mul_((*gate)(input)) : activation(widen(input)));
    });
    return hidden;
}

at::Tensor paddingBias(const at::Tensor& mask) {
    return mask.eq(0).to(at::kFloat).mul_(kHidden).unsqueeze(1).unsqueeze(1);
}

at::Tensor causalBias(const at::Tensor& mask, std::int64_t queries) {
    return paddingBias(mask).add(
        at::ones({queries, mask.size(1)}, mask.options()).triu_(mask.size(1) - queries + 1).mul_(kHidden));
}

std::pair<at::Tensor, at::Tensor> paddedRows(const TokenRows& rows, bool padsLeft, at::Device device) {
    const std::int64_t width = std::ssize(*std::ranges::max_element(rows, {}, std::ranges::size));
    std::vector<std::int64_t> ids(rows.size() * width, -1);
    for (auto line = ids.begin(); const std::vector<TokenId>& row : rows) {
        std::ranges::copy(row, line + (padsLeft ? width - std::ssize(row) : 0));
        line += width;
    }
    const at::Tensor block = at::tensor(at::ArrayRef(ids)).view({-1, width}).to(device);
    return {block.clamp_min(0), block.ge(0).to(at::kFloat)};
}

Dense takeLinear(ModelFolder& model, const std::string& name, std::int64_t inputs, std::int64_t outputs) {
    return Dense{model.take(name + ".weight", {outputs, inputs}).t(),
                 model.has(name + ".bias") ? model.take(name + ".bias", {outputs}) : at::Tensor()};
}

Norm takeLayerNorm(ModelFolder& model, const std::string& name, std::int64_t width, double epsilon) {
    const bool hasOldNames = model.has(name + ".gamma");
    return {model.take(name + (hasOldNames ? ".gamma" : ".weight"), {width}),
            model.take(name + (hasOldNames ? ".beta" : ".bias"), {width}), epsilon};
}

std::int64_t headsOf(const ModelFolder& model, const char* key, std::int64_t width) {
    if (width % model.size(key) != 0) {
        throw Error(fmt::format("its config.json has {} heads, which do not divide the width of {}",
                                model.size(key), width),
                    "Use the config that was saved with these weights.");
    }
    return model.size(key);
}

} // namespace loupe
