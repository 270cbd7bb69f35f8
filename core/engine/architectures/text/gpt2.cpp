#include "core/engine/architectures/text/decoder.h"

#include <ATen/ops/embedding.h>

#include <cmath>

namespace loupe {
namespace {

class Gpt2 final : public Decoder {
public:
    explicit Gpt2(ModelFolder& model) {
        const std::string root = model.has("wte.weight") ? "" : "transformer.";
        const std::int64_t width = model.size("n_embd");
        const std::int64_t inner = model.size("n_inner", 4 * width);
        const std::int64_t heads = headsOf(model, "n_head", width);
        const double epsilon = model.number("layer_norm_epsilon", 1e-5);
        longestPrompt = model.size("n_positions");
        continuesPrompt = true;
        m_words = model.takeEmbedding(root + "wte.weight", width);
        m_positions = model.take(root + "wpe.weight", {longestPrompt, width});
        // Its layers are stored [in, out], and query, key and value are one.
        const auto dense = [&](const std::string& name, std::int64_t inputs, std::int64_t outputs) {
            return Dense{model.take(name + ".weight", {inputs, outputs}),
                         model.take(name + ".bias", {outputs})};
        };
        for (std::int64_t layer = 0; layer < model.size("n_layer"); ++layer) {
            const std::string name = fmt::format("{}h.{}.", root, layer);
            const at::Tensor weights = model.take(name + "attn.c_attn.weight", {width, 3 * width});
            const at::Tensor bias = model.take(name + "attn.c_attn.bias", {3 * width});
            const auto third = [&](std::int64_t index) {
                return Dense{weights.narrow(1, index * width, width), bias.narrow(0, index * width, width)};
            };
            model.skip(name + "attn.bias"); // the causal mask, and what it fills in
            model.skip(name + "attn.masked_bias");
            const double scale =
                (model.number("scale_attn_weights", 1) != 0
                     ? std::sqrt(static_cast<double>(heads) / static_cast<double>(width))
                     : 1) /
                (model.number("scale_attn_by_inverse_layer_idx", 0) != 0 ? static_cast<double>(layer + 1)
                                                                         : 1);
            blocks.push_back({.self = {third(0), third(1), third(2),
                                       dense(name + "attn.c_proj", width, width), heads, scale},
                              .selfNorm = takeLayerNorm(model, name + "ln_1", width, epsilon),
                              .widen = dense(name + "mlp.c_fc", width, inner),
                              .activation = activationNamed(model.text("activation_function", "gelu_new")),
                              .narrow = dense(name + "mlp.c_proj", inner, width),
                              .feedNorm = takeLayerNorm(model, name + "ln_2", width, epsilon)});
        }

        finalNorm = takeLayerNorm(model, root + "ln_f", width, epsilon);
        model.skipWhere([](const std::string& key) { // heads that stand beside the one that writes
            return key.starts_with("v_head.") || key.starts_with("multiple_choice_head.");
        });
        head = model.number("tie_word_embeddings", 1) != 0 && !model.has("lm_head.weight")
                   ? Dense{m_words.t()}
                   : takeLinear(model, "lm_head", width, m_words.size(0));
    }

    LiveTree begin(TokenRows& /*prompts*/, const Progress& /*progress*/) const override {
        return stateOf({}, {}, {}, {});
    }

private:
    at::Tensor embed(const at::Tensor& ids, const at::Tensor& mask) const override {
        const at::Tensor positions =
            mask.cumsum(1).narrow(1, -ids.size(1), ids.size(1)).sub(1).clamp_min(0).to(at::kLong);
        return at::embedding(m_words, ids).add_(at::embedding(m_positions, positions));
    }

    at::Tensor m_words;
    at::Tensor m_positions;
};

} // namespace

std::unique_ptr<Decoder> makeGpt2(ModelFolder& model) {
    return std::make_unique<Gpt2>(model);
}

} // namespace loupe
