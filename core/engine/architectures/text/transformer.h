#pragma once

#include "core/engine/architectures/text/model_folder.h"
#include "core/engine/kernels/packed_matrix.h"

#include <ATen/core/Tensor.h>

namespace loupe {

// The blocks that BERT, GPT-2 and T5 are made of. Values are [batch, steps, width].

class Dense {
public:
    Dense() = default;
    /// The weights are [in, out]. On the CPU it keeps them only in packed form.
    explicit Dense(const at::Tensor& weights, const at::Tensor& bias = {});

    at::Tensor operator()(const at::Tensor& input) const;

private:
    at::Tensor m_weights;
    std::shared_ptr<const PackedMatrix> m_packed;
    at::Tensor m_bias;
};

/// Without a bias it only divides by the root mean square, as T5's does.
struct Norm {
    at::Tensor gain;
    at::Tensor bias;
    double epsilon = 0;

    at::Tensor operator()(const at::Tensor& input) const;
};

/// Each is [batch, heads, steps, width of a head].
struct KeysAndValues {
    at::Tensor keys;
    at::Tensor values;
};

struct Attention {
    Dense query;
    Dense key;
    Dense value;
    Dense output;
    std::int64_t heads = 1;
    double scale = 1;

    KeysAndValues remember(const at::Tensor& input) const;
    /// `bias` is added to the scores, and hides what may not be seen.
    at::Tensor attend(const at::Tensor& input, const KeysAndValues& memory, const at::Tensor& bias) const;
};

using Activation = at::Tensor (*)(const at::Tensor&);
/// By its name in a config.
Activation activationNamed(const std::string& name);

struct Block {
    bool normsFirst = true;
    Attention self;
    Norm selfNorm;
    std::optional<Attention> cross;
    Norm crossNorm;
    Dense widen;
    std::optional<Dense> gate;
    Activation activation = nullptr;
    Dense narrow;
    Norm feedNorm;

    /// The input's keys and values are appended to `past`.
    at::Tensor operator()(at::Tensor hidden, const at::Tensor& bias, KeysAndValues& past,
                          const KeysAndValues& source = {}, const at::Tensor& sourceBias = {}) const;
};

/// From a mask [batch, keys] of ones and zeros, a bias [batch, 1, 1, keys].
at::Tensor paddingBias(const at::Tensor& mask);
/// The same, [batch, 1, queries, keys], where the queries are the last steps and see no later one.
at::Tensor causalBias(const at::Tensor& mask, std::int64_t queries);

using TokenRows = std::vector<std::vector<TokenId>>;
/// The ids and their mask.
std::pair<at::Tensor, at::Tensor> paddedRows(const TokenRows& rows, bool padsLeft, at::Device device);

/// PyTorch's nn.Linear, whose weights are stored [out, in].
Dense takeLinear(ModelFolder& model, const std::string& name, std::int64_t inputs, std::int64_t outputs);
Norm takeLayerNorm(ModelFolder& model, const std::string& name, std::int64_t width, double epsilon);
/// Throws unless the heads divide the width.
std::int64_t headsOf(const ModelFolder& model, const char* key, std::int64_t width);

} // namespace loupe
