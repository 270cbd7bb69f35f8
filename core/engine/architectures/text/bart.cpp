#include "core/engine/architectures/text/family.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

constexpr AttentionNames kBartSelf{"self_attn_layer_norm", "self_attn.q_proj", "self_attn.k_proj",
                                   "self_attn.v_proj", "self_attn.out_proj"};
constexpr AttentionNames kBartCross{"encoder_attn_layer_norm", "encoder_attn.q_proj", "encoder_attn.k_proj",
                                    "encoder_attn.v_proj", "encoder_attn.out_proj"};
constexpr BlockNames kBartEncoder{kBartSelf, {}, "final_layer_norm", "fc1", nullptr, "fc2"};
constexpr BlockNames kBartDecoder{kBartSelf, kBartCross, "final_layer_norm", "fc1", nullptr, "fc2"};
/// The first rows of its table of positions are never read.
constexpr std::int64_t kBartPositionOffset = 2;

class Bart final : public Family {
public:
    explicit Bart(ModelFolder& model)
        : m_model(model), m_root(model.rootOf({"model.", ""}, "encoder.embed_positions.weight")),
          m_width(model.size("d_model")) {
        if (model.head() != TextHead::NextToken && model.head() != TextHead::Classes) {
            throw unbuiltHead(model, "conditional generation or sequence classification");
        }
        const ConfigView& config = model.config();
        // Older configs spell out what makes it BART and not one of its relatives.
        for (const char* key :
             {"normalize_before", "add_final_layer_norm", "static_position_embeddings", "add_bias_logits"}) {
            requireSetting(config, key, false);
        }
        requireSetting(config, "normalize_embedding", true);
        requireSetting(config, "extra_pos_embeddings", kBartPositionOffset);
        config.ignore("num_hidden_layers");
        const std::string owner =
            model.rootOf({(m_root + "shared").c_str(), (m_root + "decoder.embed_tokens").c_str()}, ".weight");
        m_words = model.takeEmbedding(owner + ".weight", m_width);
        m_facts = {.longestInput = model.size("max_position_embeddings"),
                   .vocabularySize = m_words.size(0),
                   .start = static_cast<TokenId>(config.integer("decoder_start_token_id", 2))};
        model.skipWhere([&](const std::string& key) {
            const bool isOfTokens = key.starts_with("lm_head.") || key == "final_logits_bias";
            return key.ends_with("coder.version") || (isOfTokens && model.head() == TextHead::Classes);
        });
    }

    Slot encode(TransformerWriter& writer, Slot ids, Slot mask) override {
        const double scale = useSide(writer, "encoder");
        Slot hidden = embed(writer, m_root + "encoder", ids, mask);
        const BlockContext context{writer.call(m_root + "encoder", "loupe::padding_bias", {mask}), scale};
        for (std::int64_t layer = 0; layer < m_model.size("encoder_layers"); ++layer) {
            hidden = writer.block(fmt::format("{}encoder.layers.{}", m_root, layer), kBartEncoder, hidden,
                                  context);
        }
        return hidden;
    }

    void outputForDecoder(TransformerWriter& writer, Slot encoded) override {
        useSide(writer, "decoder");
        for (std::int64_t layer = 0; layer < m_model.size("decoder_layers"); ++layer) {
            writer.outputForCrossAttention(decoderBlock(layer), kBartCross, encoded, layer);
        }
    }

    Slot decode(TransformerWriter& writer, const DecoderInputs& inputs) override {
        const std::string side = m_root + "decoder";
        const double scale = useSide(writer, "decoder");
        Slot hidden = embed(writer, side, inputs.ids, inputs.mask);
        BlockContext context{.bias = writer.call(side, "loupe::causal_bias", {inputs.mask, inputs.ids}),
                             .scale = scale,
                             .sourceBias = writer.call(side, "loupe::padding_bias", {inputs.sourceMask}),
                             .source = inputs.source};
        for (std::int64_t layer = 0; layer < m_model.size("decoder_layers"); ++layer) {
            context.cachedAs = inputs.cachedAs(layer);
            hidden = writer.block(decoderBlock(layer), kBartDecoder, hidden, context);
        }
        return hidden;
    }

    Slot head(TransformerWriter& writer, Slot hidden) override {
        if (m_model.head() == TextHead::Classes) {
            const std::string name = "classification_head";
            m_facts.classes = m_model.rowsOf(name + ".out_proj.weight");
            hidden =
                writer.call(name, "aten::tanh", {writer.linear(name + ".dense", hidden, m_width, m_width)});
            return writer.linear(name + ".out_proj", hidden, m_width, m_facts.classes);
        }
        const Slot logits = writer.tokenLogits("lm_head", hidden, m_words,
                                               m_model.config().flag("tie_word_embeddings", true));
        if (!m_model.has("final_logits_bias")) {
            return logits;
        }
        return writer.call(kTopLevel, "aten::add.Tensor",
                           {logits, m_model.take("final_logits_bias", {1, m_words.size(0)})});
    }

private:
    std::string decoderBlock(std::int64_t layer) const {
        return fmt::format("{}decoder.layers.{}", m_root, layer);
    }

    /// Returns the scale of its attention.
    double useSide(TransformerWriter& writer, const std::string& side) const {
        const std::int64_t heads = headsOf(m_model, (side + "_attention_heads").c_str(), m_width);
        const std::int64_t headWidth = m_width / heads;
        writer.use({.width = m_width,
                    .heads = heads,
                    .headWidth = headWidth,
                    .inner = m_model.size((side + "_ffn_dim").c_str()),
                    .epsilon = 1e-5,
                    .activation = m_model.config().text("activation_function", "gelu"),
                    .normsFirst = false});
        return 1 / std::sqrt(headWidth);
    }

    Slot embed(TransformerWriter& writer, const std::string& side, Slot ids, Slot mask) {
        const Slot words =
            writer.words(side + ".embed_tokens", m_model.takeTied(side + ".embed_tokens.weight", m_words),
                         ids, m_model.config().flag("scale_embedding", false) ? std::sqrt(m_width) : 1);
        const std::string name = side + ".embed_positions";
        const at::Tensor table =
            m_model.take(name + ".weight", {m_facts.longestInput + kBartPositionOffset, m_width});
        const Slot positions = writer.embedding(name, table.slice(0, kBartPositionOffset),
                                                writer.call(name, "loupe::step_numbers", {mask, ids}));
        return writer.norm(side + ".layernorm_embedding", writer.sum(side, words, positions));
    }

    ModelFolder& m_model;
    std::string m_root;
    std::int64_t m_width;
    at::Tensor m_words;
};

} // namespace

std::unique_ptr<Family> makeBart(ModelFolder& model) {
    return std::make_unique<Bart>(model);
}

} // namespace loupe
