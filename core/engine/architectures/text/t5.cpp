#include "core/engine/architectures/text/decoder.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/where.h>

#include <cmath>

namespace loupe {
namespace {

/// T5's positions are relative, so it has no limit of its own. Attention over this many takes some gigabytes.
constexpr std::int64_t kLongestT5Input = 8192;

/// A learnt bias for each head and distance. Near distances have a bucket each, and far ones share them.
struct DistanceBias {
    at::Tensor table; ///< [buckets, heads]
    std::int64_t farthest = 0;
    bool looksAhead = false;

    /// [1, heads, queries, keys], where the queries are the last steps.
    at::Tensor operator()(std::int64_t queries, std::int64_t keys) const {
        const at::Tensor ahead = at::arange(1 - keys, queries, table.options().dtype(at::kLong));
        const at::Tensor distance = looksAhead ? ahead.abs() : ahead.neg().clamp_min(0);
        const std::int64_t buckets = table.size(0) / (looksAhead ? 2 : 1);
        const std::int64_t exact = buckets / 2;
        const at::Tensor far = distance.to(at::kFloat)
                                   .div(exact)
                                   .log()
                                   .div(std::log(static_cast<double>(farthest) / static_cast<double>(exact)))
                                   .mul(buckets - exact)
                                   .to(at::kLong)
                                   .add(exact)
                                   .clamp(0, buckets - 1);
        const at::Tensor bucket = at::where(distance.lt(exact), distance, far)
                                      .add(ahead.gt(0).to(at::kLong), looksAhead ? buckets : 0);
        // Each query sees a window of these distances, and the last query the first window.
        return at::embedding(table, bucket).t().contiguous().unfold(1, keys, 1).flip(1).unsqueeze(0);
    }
};

class T5 final : public Decoder {
public:
    T5(ModelFolder& model, TokenId start)
        : m_width(model.size("d_model")), m_words(model.takeEmbedding("shared.weight", m_width)),
          m_sourceWords(model.takeTied("encoder.embed_tokens.weight", m_words)),
          m_targetWords(model.takeTied("decoder.embed_tokens.weight", m_words)),
          m_start(start != kNoToken ? start
                                    : static_cast<TokenId>(model.number("decoder_start_token_id", 0))) {
        longestPrompt = kLongestT5Input;
        model.skip(
            "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"); // old files have it,
                                                                                       // unused
        m_encoder = takeBlocks(model, "encoder", model.size("num_layers"));
        blocks = takeBlocks(model, "decoder", model.size("num_decoder_layers", model.size("num_layers")));
        m_encoderNorm = takeNorm(model, "encoder.final_layer_norm");
        finalNorm = takeNorm(model, "decoder.final_layer_norm");
        m_encoderBias = takeBias(model, "encoder");
        m_decoderBias = takeBias(model, "decoder");
        const bool isTied = model.number("tie_word_embeddings", 1) != 0;
        head = isTied && !model.has("lm_head.weight")
                   ? Dense{m_words.t()}
                   : takeLinear(model, "lm_head", m_width, m_words.size(0));
        headScale = model.number("scale_decoder_outputs", isTied ? 1 : 0) != 0 ? 1 / std::sqrt(m_width) : 1;
    }

    LiveTree begin(TokenRows& prompts, const Progress& progress) const override {
        const auto [ids, mask] = paddedRows(prompts, /*padsLeft=*/false, m_words.device());
        constexpr std::int64_t kPairsAtOnce = 1 << 22; // of tokens, so that long inputs go one at a time
        const std::int64_t rows = std::max<std::int64_t>(kPairsAtOnce / ids.size(1) / ids.size(1), 1);
        std::vector<at::Tensor> parts;
        for (std::int64_t first = 0; first < ids.size(0); first += rows) {
            parts.push_back(
                encode(ids.slice(0, first, first + rows), mask.slice(0, first, first + rows), progress));
        }
        const at::Tensor hidden = at::cat(parts);
        std::vector<KeysAndValues> source;
        for (const Block& block : blocks) {
            source.push_back(block.cross->remember(hidden));
        }
        prompts.assign(prompts.size(), {m_start});
        return stateOf({}, mask, {}, source);
    }

private:
    at::Tensor encode(const at::Tensor& ids, const at::Tensor& mask, const Progress& progress) const {
        const at::Tensor bias = m_encoderBias(ids.size(1), ids.size(1))
                                    .expand({ids.size(0), -1, -1, -1})
                                    .contiguous()
                                    .add_(paddingBias(mask));
        at::Tensor hidden = at::embedding(m_sourceWords, ids);
        for (const Block& block : m_encoder) {
            progress.throwIfCancelled();
            KeysAndValues unkept;
            hidden = block(hidden, bias, unkept);
        }
        return m_encoderNorm(hidden);
    }

    at::Tensor embed(const at::Tensor& ids, const at::Tensor& /*mask*/) const override {
        return at::embedding(m_targetWords, ids);
    }
    at::Tensor selfBias(const at::Tensor& mask, std::int64_t steps) const override {
        return m_decoderBias(steps, mask.size(1)).add(causalBias(mask, steps));
    }

    Norm takeNorm(ModelFolder& model, const std::string& name) const {
        return {model.take(name + ".weight", {m_width}), {}, model.number("layer_norm_epsilon", 1e-6)};
    }

    static DistanceBias takeBias(ModelFolder& model, const std::string& side) {
        return {model.take(side + ".block.0.layer.0.SelfAttention.relative_attention_bias.weight",
                           {model.size("relative_attention_num_buckets", 32), model.size("num_heads")}),
                model.size("relative_attention_max_distance", 128), side == "encoder"};
    }

    Attention takeAttention(ModelFolder& model, const std::string& name) const {
        const std::int64_t inner = model.size("num_heads") * model.size("d_kv");
        return {takeLinear(model, name + ".q", m_width, inner),
                takeLinear(model, name + ".k", m_width, inner),
                takeLinear(model, name + ".v", m_width, inner),
                takeLinear(model, name + ".o", inner, m_width), model.size("num_heads")};
    }

    std::vector<Block> takeBlocks(ModelFolder& model, const std::string& side, std::int64_t count) const {
        const std::string kind = model.text("feed_forward_proj", "relu");
        const bool isGated = kind.starts_with("gated-");
        const std::int64_t inner = model.size("d_ff");
        std::vector<Block> taken;
        for (std::int64_t index = 0; index < count; ++index) {
            const std::string layer = fmt::format("{}.block.{}.layer.", side, index);
            const std::string feed = layer + (side == "encoder" ? "1." : "2.");
            Block& block = taken.emplace_back(Block{
                .self = takeAttention(model, layer + "0.SelfAttention"),
                .selfNorm = takeNorm(model, layer + "0.layer_norm"),
                .widen = takeLinear(model, feed + (isGated ? "DenseReluDense.wi_0" : "DenseReluDense.wi"),
                                    m_width, inner),
                .gate = isGated
                            ? std::optional(takeLinear(model, feed + "DenseReluDense.wi_1", m_width, inner))
                            : std::nullopt,
                .activation = activationNamed(model.text(
                    "dense_act_fn", kind == "gated-gelu" ? "gelu_new" : kind.substr(isGated ? 6 : 0))),
                .narrow = takeLinear(model, feed + "DenseReluDense.wo", inner, m_width),
                .feedNorm = takeNorm(model, feed + "layer_norm")});
            if (side == "decoder") {
                block.cross = takeAttention(model, layer + "1.EncDecAttention");
                block.crossNorm = takeNorm(model, layer + "1.layer_norm");
            }
        }

        return taken;
    }

    std::int64_t m_width;
    at::Tensor m_words;
    at::Tensor m_sourceWords;
    at::Tensor m_targetWords;
    TokenId m_start;
    std::vector<Block> m_encoder;
    Norm m_encoderNorm;
    DistanceBias m_encoderBias;
    DistanceBias m_decoderBias;
};

} // namespace

std::unique_ptr<Decoder> makeT5(ModelFolder& model, TokenId start) {
    return std::make_unique<T5>(model, start);
}

} // namespace loupe
