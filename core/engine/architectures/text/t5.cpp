#include "core/engine/architectures/text/family.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

/// T5's positions are relative, so it has no limit of its own. Attention over this many takes some gigabytes.
constexpr std::int64_t kLongestT5Input = 8192;

constexpr AttentionNames kT5Self{"layer.0.layer_norm", "layer.0.SelfAttention.q", "layer.0.SelfAttention.k",
                                 "layer.0.SelfAttention.v", "layer.0.SelfAttention.o"};
constexpr AttentionNames kT5Cross{"layer.1.layer_norm", "layer.1.EncDecAttention.q",
                                  "layer.1.EncDecAttention.k", "layer.1.EncDecAttention.v",
                                  "layer.1.EncDecAttention.o"};

constexpr BlockNames kT5Encoder{
    kT5Self, {}, "layer.1.layer_norm", "layer.1.DenseReluDense.wi", nullptr, "layer.1.DenseReluDense.wo"};
constexpr BlockNames kGatedT5Encoder{kT5Self,
                                     {},
                                     "layer.1.layer_norm",
                                     "layer.1.DenseReluDense.wi_0",
                                     "layer.1.DenseReluDense.wi_1",
                                     "layer.1.DenseReluDense.wo"};
constexpr BlockNames kT5Decoder{kT5Self,
                                kT5Cross,
                                "layer.2.layer_norm",
                                "layer.2.DenseReluDense.wi",
                                nullptr,
                                "layer.2.DenseReluDense.wo"};
constexpr BlockNames kGatedT5Decoder{kT5Self,
                                     kT5Cross,
                                     "layer.2.layer_norm",
                                     "layer.2.DenseReluDense.wi_0",
                                     "layer.2.DenseReluDense.wi_1",
                                     "layer.2.DenseReluDense.wo"};

class T5 final : public Family {
public:
    explicit T5(ModelFolder& model)
        : m_model(model), m_feed(model.config().text("feed_forward_proj", "relu")),
          m_decoderBlocks(model.size("num_decoder_layers", model.size("num_layers"))) {
        if (model.head() != TextHead::NextToken) {
            throw unbuiltHead(model, "conditional generation");
        }
        m_words = model.takeEmbedding("shared.weight", model.size("d_model"));
        m_facts = {.longestInput = kLongestT5Input,
                   .vocabularySize = m_words.size(0),
                   .start = static_cast<TokenId>(model.config().integer("decoder_start_token_id", 0))};
        model.config().ignore("n_positions");
        requireSetting(model.config(), "is_gated_act", isGated());
        // Old files have it, unused.
        model.skip("decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight");
    }

    Slot encode(TransformerWriter& writer, Slot ids, Slot mask) override {
        writer.use(settings());
        Slot hidden = embed(writer, "encoder", ids);
        const BlockContext context{withDistanceBias(
            writer, "encoder", writer.call("encoder", "loupe::padding_bias", {mask}), mask, ids)};
        for (std::int64_t block = 0; block < m_model.size("num_layers"); ++block) {
            hidden = writer.block(fmt::format("encoder.block.{}", block),
                                  isGated() ? kGatedT5Encoder : kT5Encoder, hidden, context);
        }
        return writer.norm("encoder.final_layer_norm", hidden);
    }

    void outputForDecoder(TransformerWriter& writer, Slot encoded) override {
        for (std::int64_t block = 0; block < m_decoderBlocks; ++block) {
            writer.outputForCrossAttention(fmt::format("decoder.block.{}", block), kT5Cross, encoded, block);
        }
    }

    Slot decode(TransformerWriter& writer, const DecoderInputs& inputs) override {
        writer.use(settings());
        Slot hidden = embed(writer, "decoder", inputs.ids);
        BlockContext context{.sourceBias = writer.call("decoder", "loupe::padding_bias", {inputs.sourceMask}),
                             .source = inputs.source};
        context.bias = withDistanceBias(
            writer, "decoder", writer.call("decoder", "loupe::causal_bias", {inputs.mask, inputs.ids}),
            inputs.mask, inputs.ids);
        for (std::int64_t block = 0; block < m_decoderBlocks; ++block) {
            context.cachedAs = inputs.cachedAs(block);
            hidden = writer.block(fmt::format("decoder.block.{}", block),
                                  isGated() ? kGatedT5Decoder : kT5Decoder, hidden, context);
        }
        return hidden;
    }

    Slot head(TransformerWriter& writer, Slot hidden) override {
        writer.use(settings());
        hidden = writer.norm("decoder.final_layer_norm", hidden);
        const bool isTied = m_model.config().flag("tie_word_embeddings", true);
        if (m_model.config().flag("scale_decoder_outputs", isTied)) {
            hidden = writer.call(kTopLevel, "aten::mul.Scalar", {hidden, 1 / std::sqrt(m_words.size(1))});
        }
        return writer.tokenLogits("lm_head", hidden, m_words, isTied);
    }

private:
    static constexpr std::string_view kGated = "gated-";

    bool isGated() const { return m_feed.starts_with(kGated); }

    TransformerSettings settings() const {
        const std::string activation =
            m_feed == "gated-gelu" ? "gelu_new" : m_feed.substr(isGated() ? kGated.size() : 0);
        return {.width = m_words.size(1),
                .heads = m_model.size("num_heads"),
                .headWidth = m_model.size("d_kv"),
                .inner = m_model.size("d_ff"),
                .epsilon = m_model.config().number("layer_norm_epsilon", 1e-6),
                .activation = m_model.config().text("dense_act_fn", activation),
                .norm = NormKind::Rms,
                .projectionsHaveBias = false,
                .attentionOutputHasBias = false,
                .feedHasBias = false};
    }

    Slot embed(TransformerWriter& writer, const std::string& side, Slot ids) {
        return writer.words(side + ".embed_tokens", m_model.takeTied(side + ".embed_tokens.weight", m_words),
                            ids);
    }

    /// The first block computes it for them all.
    Slot withDistanceBias(TransformerWriter& writer, const std::string& side, Slot bias, Slot mask,
                          Slot ids) {
        const std::string name = side + ".block.0.layer.0.SelfAttention.relative_attention_bias";
        const at::Tensor table =
            m_model.take(name + ".weight",
                         {m_model.size("relative_attention_num_buckets", 32), m_model.size("num_heads")});
        const Slot byDistance = writer.call(
            name, "loupe::distance_bias",
            {mask, ids, table, m_model.size("relative_attention_max_distance", 128), side == "encoder"});
        return writer.sum(moduleAround(name), byDistance, bias);
    }

    ModelFolder& m_model;
    std::string m_feed;
    std::int64_t m_decoderBlocks;
    at::Tensor m_words;
};

} // namespace

std::unique_ptr<Family> makeT5(ModelFolder& model) {
    return std::make_unique<T5>(model);
}

} // namespace loupe
