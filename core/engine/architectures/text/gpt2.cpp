#include "core/engine/architectures/text/family.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

constexpr BlockNames kGpt2Block{.self = {.norm = "ln_1", .query = "attn.c_attn", .output = "attn.c_proj"},
                                .feedNorm = "ln_2",
                                .widen = "mlp.c_fc",
                                .narrow = "mlp.c_proj"};

class Gpt2 final : public Family {
public:
    explicit Gpt2(ModelFolder& model)
        : m_model(model), m_root(model.rootOf({"transformer.", ""}, "wte.weight")) {
        const ConfigView& config = model.config();
        const std::int64_t width = model.size("n_embd");
        const std::int64_t heads = headsOf(model, "n_head", width);
        m_settings = {.width = width,
                      .heads = heads,
                      .headWidth = width / heads,
                      .inner = model.size("n_inner", 4 * width),
                      .epsilon = config.number("layer_norm_epsilon", 1e-5),
                      .activation = config.text("activation_function", "gelu_new"),
                      .hasConv1dWeights = true};
        config.ignore("n_ctx n_special predict_special_tokens reorder_and_upcast_attn");
        if (model.head() == TextHead::Other) {
            throw unbuiltHead(model, "the next token, sequence classification or token classification");
        }
        m_words = model.takeEmbedding(m_root + "wte.weight", width);
        m_facts = {.longestInput = model.size("n_positions"), .vocabularySize = m_words.size(0)};
        model.skipWhere([&](const std::string& key) { // heads that stand beside the one that is run
            return key.starts_with("v_head.") || key.starts_with("multiple_choice_head.") ||
                   (key.starts_with("lm_head.") && model.head() != TextHead::NextToken);
        });
    }

    Slot decode(TransformerWriter& writer, const DecoderInputs& inputs) override {
        writer.use(m_settings);
        const ConfigView& config = m_model.config();
        const Slot words = writer.words(m_root + "wte", m_words, inputs.ids);
        const Slot positions = writer.embedding(
            m_root + "wpe", m_model.take(m_root + "wpe.weight", {m_facts.longestInput, m_settings.width}),
            writer.positions(m_root + "wpe", inputs.mask, inputs.ids));
        Slot hidden = writer.sum(m_root + "drop", words, positions);
        const Slot bias = writer.call(m_root + "mask", "loupe::causal_bias", {inputs.mask, inputs.ids});
        for (std::int64_t layer = 0; layer < m_model.size("n_layer"); ++layer) {
            const std::string name = fmt::format("{}h.{}", m_root, layer);
            double scale = config.flag("scale_attn_weights", true) ? 1 / std::sqrt(m_settings.headWidth) : 1;
            if (config.flag("scale_attn_by_inverse_layer_idx", false)) {
                scale /= static_cast<double>(layer + 1);
            }
            hidden = writer.block(name, kGpt2Block, hidden, {bias, scale, inputs.cachedAs(layer)});
            m_model.skip(name + ".attn.bias"); // the causal mask, and what it fills in
            m_model.skip(name + ".attn.masked_bias");
        }
        return hidden;
    }

    Slot head(TransformerWriter& writer, Slot hidden) override {
        writer.use(m_settings);
        hidden = writer.norm(m_root + "ln_f", hidden);
        if (m_model.head() == TextHead::NextToken) {
            return writer.tokenLogits("lm_head", hidden, m_words,
                                      m_model.config().flag("tie_word_embeddings", true));
        }
        const bool tags = m_model.head() == TextHead::Tags;
        const std::string name = tags ? "classifier" : "score";
        m_facts.classes = m_model.rowsOf(name + ".weight");
        return writer.linear(name, hidden, m_settings.width, m_facts.classes, /*hasBias=*/tags);
    }

private:
    ModelFolder& m_model;
    std::string m_root;
    TransformerSettings m_settings;
    at::Tensor m_words;
};

} // namespace

std::unique_ptr<Family> makeGpt2(ModelFolder& model) {
    return std::make_unique<Gpt2>(model);
}

} // namespace loupe
