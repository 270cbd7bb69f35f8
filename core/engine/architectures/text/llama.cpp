#include "core/base/text.h"
#include "core/engine/architectures/text/family.h"
#include "core/engine/architectures/text/rope.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

/// How each of Llama's relatives differs, with its defaults in transformers.
struct LlamaKind {
    std::string_view type;
    std::int64_t positions;
    std::int64_t keyHeads = 0;  ///< 0 for as many as there are heads
    std::int64_t headWidth = 0; ///< 0 for the width shared among the heads
    double ropeBase = 10'000;
    bool isTied = false;
    bool normsHeads = false;
    /// Norms on both sides of each half, gains less one, and a scaled embedding.
    bool isGemma = false;
};

constexpr std::array<LlamaKind, 7> kLlamaKinds{{
    {.type = "llama", .positions = 2048},
    {.type = "smollm3", .positions = 32'768, .keyHeads = 4, .ropeBase = 2e6, .isTied = true},
    {.type = "mistral", .positions = 131'072, .keyHeads = 8},
    {.type = "qwen2", .positions = 32'768},
    {.type = "qwen3", .positions = 32'768, .headWidth = 128, .normsHeads = true},
    {.type = "gemma2", .positions = 8192, .keyHeads = 4, .headWidth = 256, .isTied = true, .isGemma = true},
    {.type = "gemma3_text",
     .positions = 131'072,
     .keyHeads = 4,
     .headWidth = 256,
     .ropeBase = 1e6,
     .isTied = true,
     .normsHeads = true,
     .isGemma = true},
}};

constexpr const char* kSlidingLayer = "sliding_attention";
constexpr const char* kFullLayer = "full_attention";

const LlamaKind& llamaKindOf(const TextFamily& family) {
    return *std::ranges::find(kLlamaKinds, family.type == "gemma3" ? "gemma3_text" : family.type,
                              &LlamaKind::type);
}

BlockNames blockNamesOf(const LlamaKind& kind) {
    BlockNames names{.self = {"input_layernorm", "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj",
                              "self_attn.o_proj"},
                     .feedNorm = "post_attention_layernorm",
                     .widen = "mlp.gate_proj",
                     .gate = "mlp.up_proj",
                     .narrow = "mlp.down_proj"};
    if (kind.normsHeads) {
        names.self.queryNorm = "self_attn.q_norm";
        names.self.keyNorm = "self_attn.k_norm";
    }
    if (kind.isGemma) {
        names.self.resultNorm = "post_attention_layernorm";
        names.feedNorm = "pre_feedforward_layernorm";
        names.feedResultNorm = "post_feedforward_layernorm";
    }
    return names;
}

class Llama final : public Family {
public:
    explicit Llama(ModelFolder& model)
        : m_model(model), m_config(model.config()), m_kind(llamaKindOf(model.family())),
          m_root(
              model.rootOf({"model.", "", "language_model.model.", "model.language_model."}, "norm.weight")),
          m_headName(model.rootOf({"", "language_model."}, "lm_head.weight") + "lm_head"),
          m_layers(model.size("num_hidden_layers")) {
        if (model.head() == TextHead::Other) {
            throw unbuiltHead(model, "the next token, sequence classification or token classification");
        }
        readSettings();
        readWindows();
        readRopes();
        // Of tied weights, a file may have kept the head's name alone.
        const bool isUnderHead = !model.has(m_root + "embed_tokens.weight") && isTied();
        m_words = model.takeEmbedding((isUnderHead ? m_headName : m_root + "embed_tokens") + ".weight",
                                      m_settings.width);
        m_facts = {.longestInput = m_fullRope.longestInput, .vocabularySize = m_words.size(0)};
        model.skipWhere([&](const std::string& key) {
            const bool isOfPictures =
                contains(key, "vision_tower.") || contains(key, "multi_modal_projector.");
            return key.ends_with("rotary_emb.inv_freq") || key.starts_with("v_head.") ||
                   (isOfPictures && model.family().type == "gemma3") ||
                   (key.starts_with(m_headName) && model.head() != TextHead::NextToken);
        });
    }

    Slot decode(TransformerWriter& writer, const DecoderInputs& inputs) override {
        writer.use(m_settings);
        Slot hidden = writer.words(m_root + "embed_tokens", m_words, inputs.ids,
                                   m_kind.isGemma ? std::sqrt(m_settings.width) : 1);
        const Slot positions = writer.positions(m_root + "rotary_emb", inputs.mask, inputs.ids);
        std::map<bool, BlockContext> bySliding;
        for (std::int64_t layer = 0; layer < m_layers; ++layer) {
            const bool slides = isSliding(layer);
            if (!bySliding.contains(slides)) {
                bySliding[slides] = {.bias = writer.call(m_root + "mask", "loupe::causal_bias",
                                                         {inputs.mask, inputs.ids, slides ? m_window : 0}),
                                     .scale = m_scale,
                                     .rotation = rotationAt(writer, positions, slides)};
            }
            BlockContext context = bySliding[slides];
            context.cachedAs = inputs.cachedAs(layer);
            if (!isRotated(layer)) {
                context.rotation.reset();
            }
            hidden = writer.block(fmt::format("{}layers.{}", m_root, layer), blockNamesOf(m_kind), hidden,
                                  context);
        }
        return hidden;
    }

    Slot head(TransformerWriter& writer, Slot hidden) override {
        writer.use(m_settings);
        hidden = writer.norm(m_root + "norm", hidden);
        if (m_model.head() != TextHead::NextToken) {
            m_facts.classes = m_model.rowsOf("score.weight");
            const bool hasBias =
                m_config.flag("token_classification_bias", true) && m_model.head() == TextHead::Tags;
            return writer.linear("score", hidden, m_settings.width, m_facts.classes, hasBias);
        }
        const Slot logits = writer.tokenLogits(m_headName, hidden, m_words, isTied());
        return m_logitCap > 0 ? writer.call(kTopLevel, "loupe::soft_cap", {logits, m_logitCap}) : logits;
    }

private:
    bool is(std::string_view types) const { return isOneOf(m_kind.type, types); }
    bool isTied() const { return m_config.flag("tie_word_embeddings", m_kind.isTied); }

    void readSettings() {
        const std::int64_t width = m_model.size("hidden_size");
        const std::int64_t heads = m_model.size("num_attention_heads", m_kind.isGemma ? 8 : 0);
        const bool statesKeyHeads = m_config.json().contains("num_key_value_heads");
        const bool hasBias = !is("mistral qwen2") && m_config.flag("attention_bias", false);
        m_settings = {
            .width = width,
            .heads = heads,
            .keyHeads = m_model.size("num_key_value_heads",
                                     m_kind.keyHeads > 0 && !statesKeyHeads ? m_kind.keyHeads : heads),
            .headWidth = m_model.size("head_dim", m_kind.headWidth > 0 ? m_kind.headWidth : width / heads),
            .inner = m_model.size("intermediate_size"),
            .epsilon = m_config.number("rms_norm_eps", 1e-6),
            .activation = m_kind.isGemma ? m_config.text("hidden_activation", "gelu_pytorch_tanh")
                                         : m_config.text("hidden_act", "silu"),
            .norm = m_kind.isGemma ? NormKind::RmsPlusOne : NormKind::Rms,
            .projectionsHaveBias = hasBias || is("qwen2"),
            .attentionOutputHasBias = hasBias,
            .feedHasBias = is("llama smollm3") && m_config.flag("mlp_bias", false),
            .attentionCap = is("gemma2") ? m_model.numberOrOff("attn_logit_softcapping", 50) : 0};
        if (heads % m_settings.keyHeads != 0) {
            throw m_config.unsupported("num_key_value_heads", "It must divide num_attention_heads.");
        }
        m_scale = 1 / std::sqrt(m_kind.isGemma ? m_config.number("query_pre_attn_scalar", 256)
                                               : static_cast<double>(m_settings.headWidth));
        m_logitCap =
            m_kind.isGemma ? m_model.numberOrOff("final_logit_softcapping", is("gemma2") ? 30 : 0) : 0;

        // Each of these says what the family does anyway.
        requireSetting(m_config, "attention_bias", m_settings.projectionsHaveBias);
        requireSetting(m_config, "mlp_bias", m_settings.feedHasBias);
        requireSetting(m_config, "partial_rotary_factor", 1);
        m_config.ignore(m_kind.isGemma ? "hidden_act sliding_window_size" : "");
    }

    void readWindows() {
        const bool isSwitched = is("qwen2 qwen3 smollm3");
        const bool isOn = isSwitched ? m_config.flag("use_sliding_window", false) : !is("llama");
        m_window =
            isOn
                ? std::llround(std::min(m_model.numberOrOff("sliding_window", is("smollm3") ? 0 : 4096), 1e9))
                : 0;
        m_config.ignore(isSwitched ? "sliding_window max_window_layers" : "");
        m_config.ignore(is("smollm3") ? "no_rope_layer_interval" : "");
        m_config.ignore(is("gemma3_text") ? "sliding_window_pattern" : "");
        if (is("llama mistral")) {
            requireSetting(m_config, "layer_types",
                           Json(m_layers, m_window > 0 ? kSlidingLayer : kFullLayer));
        }
    }

    /// A list in the config with an entry for each layer. Null if it has none.
    const Json& ofLayer(const char* key, std::int64_t layer) const {
        const Json& list = m_config[key];
        if (!list.is_null() && (!list.is_array() || std::ssize(list) < m_layers)) {
            throw m_config.unsupported(key, "It takes an entry for each layer.");
        }
        return list.is_null() ? list : list[layer];
    }

    bool isRotated(std::int64_t layer) const {
        if (!is("smollm3")) {
            return true;
        }
        const Json& stated = ofLayer("no_rope_layers", layer); // for all its name, 1 means that it is
        return stated.is_null() ? (layer + 1) % m_model.size("no_rope_layer_interval", 4) != 0
                                : stated != 0 && stated != false;
    }

    bool isSliding(std::int64_t layer) const {
        if (is("llama mistral")) {
            return m_window > 0;
        }
        if (const Json& stated = ofLayer("layer_types", layer); !stated.is_null()) {
            if (stated != kFullLayer && (stated != kSlidingLayer || m_window == 0)) {
                throw m_config.unsupported("layer_types", "A layer attends to all, or to a sliding_window.");
            }
            return stated == kSlidingLayer;
        }
        if (m_kind.isGemma) {
            return (layer + 1) % (is("gemma2") ? 2 : m_model.size("sliding_window_pattern", 6)) != 0;
        }
        return m_window > 0 &&
               (is("smollm3") ? !isRotated(layer) : layer >= m_config.integer("max_window_layers", 28));
    }

    /// Older configs have rope_theta and rope_scaling, and newer ones rope_parameters.
    void readRopes() {
        const auto read = [&](const Json& stated, double base) {
            Rope rope = readRope(stated, base, m_settings.headWidth,
                                 m_model.size("max_position_embeddings", m_kind.positions));
            rope.frequencies = rope.frequencies.to(m_model.device());
            return rope;
        };
        const Json& parameters = m_config["rope_parameters"];
        const Json& scaling = m_config["rope_scaling"];
        for (const char* key : {"rope_parameters", "rope_scaling"}) {
            if (!m_config[key].is_null() && !m_config[key].is_object()) {
                throw m_config.unsupported(key, "It takes an object of settings.");
            }
        }
        const double base = m_config.number("rope_theta", m_kind.ropeBase);
        if (!is("gemma3_text")) {
            m_slidingRope = m_fullRope = read(scaling.empty() ? parameters : scaling, base);
            return;
        }
        if (parameters.size() > parameters.count(kFullLayer) + parameters.count(kSlidingLayer)) {
            throw m_config.unsupported("rope_parameters", "It takes settings for each type of layer.");
        }
        Json full = member(parameters, kFullLayer);
        if (!scaling.empty()) {
            full.update(scaling);
        }
        m_fullRope = read(full, base);
        m_slidingRope =
            read(member(parameters, kSlidingLayer), m_config.number("rope_local_base_freq", 10'000));
    }

    Rotation rotationAt(TransformerWriter& writer, Slot positions, bool slides) const {
        const Rope& rope = slides ? m_slidingRope : m_fullRope;
        const std::string name = m_root + "rotary_emb";
        return {writer.call(name, "loupe::rotary_cosines", {positions, rope.frequencies, rope.gain}),
                writer.call(name, "loupe::rotary_sines", {positions, rope.frequencies, rope.gain})};
    }

    ModelFolder& m_model;
    const ConfigView& m_config;
    const LlamaKind& m_kind;
    std::string m_root;
    std::string m_headName;
    std::int64_t m_layers;
    TransformerSettings m_settings;
    double m_scale = 1;
    double m_logitCap = 0;
    std::int64_t m_window = 0; ///< of the layers that slide
    Rope m_fullRope;
    Rope m_slidingRope;
    at::Tensor m_words;
};

} // namespace

std::unique_ptr<Family> makeLlama(ModelFolder& model) {
    return std::make_unique<Llama>(model);
}

} // namespace loupe
