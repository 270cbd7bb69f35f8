#include "core/engine/architectures/text/decoders.h"
#include "core/engine/architectures/text/transformer.h"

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

class T5Builder {
public:
    explicit T5Builder(ModelFolder& model)
        : m_model(model), m_feed(model.text("feed_forward_proj", "relu")),
          m_words(model.takeEmbedding("shared.weight", model.size("d_model"))),
          m_decoderBlocks(model.size("num_decoder_layers", model.size("num_layers"))) {
        // Old files have it, unused.
        model.skip("decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight");
    }

    Graph encoder() {
        TransformerWriter writer(m_model, settings());
        const Slot ids = writer.input("ids");
        const Slot mask = writer.input("ids_mask");
        const Slot hidden = encode(writer, ids, mask);
        writer.output("source_mask", mask);
        for (std::int64_t block = 0; block < m_decoderBlocks; ++block) {
            writer.outputForCrossAttention(fmt::format("decoder.block.{}", block), kT5Cross, hidden, block);
        }
        return writer.finish();
    }

    Graph step() {
        TransformerWriter writer(m_model, settings());
        const Slot ids = writer.input("ids");
        const Slot mask = writer.growingMask(writer.input("ids_mask"));
        outputLogits(writer,
                     writer.lastStep(decode(writer, ids, mask, writer.input("source_mask"), std::nullopt)));
        return writer.finish();
    }

    Graph whole() {
        TransformerWriter writer(m_model, settings());
        const Slot ids = writer.input("ids");
        const Slot mask = writer.input("ids_mask");
        const Slot decoderIds = writer.input("decoder_ids");
        const Slot decoderMask = writer.input("decoder_mask");
        outputLogits(writer, decode(writer, decoderIds, decoderMask, mask, encode(writer, ids, mask)));
        return writer.finish();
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
                .epsilon = m_model.number("layer_norm_epsilon", 1e-6),
                .activation = m_model.text("dense_act_fn", activation),
                .hasRmsNorms = true};
    }

    Slot embed(TransformerWriter& writer, const std::string& side, Slot ids) {
        return writer.embedding(side + ".embed_tokens",
                                m_model.takeTied(side + ".embed_tokens.weight", m_words), ids);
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

    Slot encode(TransformerWriter& writer, Slot ids, Slot mask) {
        Slot hidden = embed(writer, "encoder", ids);
        const BlockContext context{withDistanceBias(
            writer, "encoder", writer.call("encoder", "loupe::padding_bias", {mask}), mask, ids)};
        for (std::int64_t block = 0; block < m_model.size("num_layers"); ++block) {
            hidden = writer.block(fmt::format("encoder.block.{}", block),
                                  isGated() ? kGatedT5Encoder : kT5Encoder, hidden, context);
        }
        return writer.norm("encoder.final_layer_norm", hidden);
    }

    /// Without the encoder's output as `source`, keys and values come from the cache.
    Slot decode(TransformerWriter& writer, Slot ids, Slot mask, Slot sourceMask, std::optional<Slot> source) {
        Slot hidden = embed(writer, "decoder", ids);
        BlockContext context{.sourceBias = writer.call("decoder", "loupe::padding_bias", {sourceMask}),
                             .source = source.value_or(Slot())};
        context.bias = withDistanceBias(writer, "decoder",
                                        writer.call("decoder", "loupe::causal_bias", {mask, ids}), mask, ids);
        for (std::int64_t block = 0; block < m_decoderBlocks; ++block) {
            context.cachedAs = source ? std::nullopt : std::optional(block);
            hidden = writer.block(fmt::format("decoder.block.{}", block),
                                  isGated() ? kGatedT5Decoder : kT5Decoder, hidden, context);
        }
        return hidden;
    }

    void outputLogits(TransformerWriter& writer, Slot hidden) {
        hidden = writer.norm("decoder.final_layer_norm", hidden);
        const bool isTied = m_model.number("tie_word_embeddings", 1) != 0;
        if (m_model.number("scale_decoder_outputs", isTied ? 1 : 0) != 0) {
            hidden = writer.call(kTopLevel, "aten::mul.Scalar", {hidden, 1 / std::sqrt(m_words.size(1))});
        }
        writer.outputNextToken(hidden, m_words, isTied);
    }

    ModelFolder& m_model;
    std::string m_feed;
    at::Tensor m_words;
    std::int64_t m_decoderBlocks;
};

} // namespace

Decoder buildT5(ModelFolder& model, TokenId start) {
    T5Builder builder(model);
    return {builder.encoder(), builder.step(), model.device(), kLongestT5Input,
            start != kNoToken ? start : static_cast<TokenId>(model.number("decoder_start_token_id", 0))};
}

Graph buildWholeT5(ModelFolder& model) {
    return T5Builder(model).whole();
}

} // namespace loupe
