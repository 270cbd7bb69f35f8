#include "core/engine/architectures/text/family.h"
#include "core/tagging/reading/crf_layouts.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

constexpr BlockNames kBertBlock{.self = {"attention.output.LayerNorm", "attention.self.query",
                                         "attention.self.key", "attention.self.value",
                                         "attention.output.dense"},
                                .feedNorm = "output.LayerNorm",
                                .widen = "intermediate.dense",
                                .narrow = "output.dense"};
constexpr BlockNames kDistilBertBlock{
    .self = {"sa_layer_norm", "attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin"},
    .feedNorm = "output_layer_norm",
    .widen = "ffn.lin1",
    .narrow = "ffn.lin2"};

/// The modules of one relative's heads.
struct BertHeads {
    const char* pool; ///< before the classes, and in BERT below its root
    const char* poolActivation;
    const char* classes;
    const char* transform; ///< these four fill a mask in
    const char* transformNorm;
    const char* tokens;
    const char* tokenBias;
};

constexpr BertHeads kBertHeads{"pooler.dense",
                               "aten::tanh",
                               "classifier",
                               "cls.predictions.transform.dense",
                               "cls.predictions.transform.LayerNorm",
                               "cls.predictions.decoder",
                               "cls.predictions.bias"};
constexpr BertHeads kRobertaHeads{"classifier.dense", "aten::tanh",         "classifier.out_proj",
                                  "lm_head.dense",    "lm_head.layer_norm", "lm_head.decoder",
                                  "lm_head.bias"};
constexpr BertHeads kDistilBertHeads{"pre_classifier",      "aten::relu",       "classifier",
                                     "vocab_transform",     "vocab_layer_norm", "vocab_projector",
                                     "vocab_projector.bias"};

TransformerSettings settingsOfEncoder(const ModelFolder& model, bool isDistilled) {
    const ConfigView& config = model.config();
    const std::int64_t width = model.size(isDistilled ? "dim" : "hidden_size");
    const std::int64_t heads = headsOf(model, isDistilled ? "n_heads" : "num_attention_heads", width);
    return {.width = width,
            .heads = heads,
            .headWidth = width / heads,
            .inner = model.size(isDistilled ? "hidden_dim" : "intermediate_size"),
            .epsilon = isDistilled ? 1e-12 : config.number("layer_norm_eps", 1e-12),
            .activation = config.text(isDistilled ? "activation" : "hidden_act", "gelu"),
            .normsFirst = false};
}

/// BERT, RoBERTa with XLM-R and CamemBERT, and DistilBERT.
class Bert final : public Family {
public:
    explicit Bert(ModelFolder& model)
        : m_model(model), m_isDistilled(model.family().type == "distilbert"),
          m_isRoberta(!m_isDistilled && model.family().type != "bert"),
          m_heads(m_isDistilled ? kDistilBertHeads
                  : m_isRoberta ? kRobertaHeads
                                : kBertHeads),
          m_root(model.rootOf({m_isDistilled ? "distilbert."
                               : m_isRoberta ? "roberta."
                                             : "bert.",
                               "", "bert."},
                              "embeddings.word_embeddings.weight")),
          m_settings(settingsOfEncoder(model, m_isDistilled)) {
        const ConfigView& config = model.config();
        requireSetting(config, "position_embedding_type", "absolute");
        config.ignore("sinusoidal_pos_embds"); // the table is among the weights either way
        requireSetting(config, "layer_norm_eps", m_settings.epsilon);
        requireSetting(config, "hidden_act", m_settings.activation);
        requireSetting(config, "embedding_size", m_settings.width);
        if (model.head() != TextHead::Classes && model.head() != TextHead::Tags &&
            model.head() != TextHead::MaskedToken) {
            throw unbuiltHead(model, "sequence classification, token classification or masked tokens");
        }
        m_words = model.takeEmbedding(m_root + "embeddings.word_embeddings.weight", m_settings.width);
        m_facts.vocabularySize = m_words.size(0);
        m_facts.longestInput = model.size("max_position_embeddings") - (m_isRoberta ? pad() + 1 : 0);
        skipOtherHeads();
    }

    Slot encode(TransformerWriter& writer, Slot ids, Slot mask) override {
        writer.use(m_settings);
        Slot hidden = embed(writer, ids, mask);
        const std::string stack = m_root + (m_isDistilled ? "transformer" : "encoder");
        const BlockContext context{writer.call(stack, "loupe::padding_bias", {mask}),
                                   1 / std::sqrt(m_settings.headWidth)};
        const std::int64_t layers = m_model.size(m_isDistilled ? "n_layers" : "num_hidden_layers");
        for (std::int64_t layer = 0; layer < layers; ++layer) {
            hidden = writer.block(fmt::format("{}.layer.{}", stack, layer),
                                  m_isDistilled ? kDistilBertBlock : kBertBlock, hidden, context);
        }
        return hidden;
    }

    Slot head(TransformerWriter& writer, Slot hidden) override {
        writer.use(m_settings);
        const std::int64_t width = m_settings.width;
        if (m_model.head() == TextHead::MaskedToken) {
            return fillMask(writer, hidden);
        }
        std::string name = m_heads.classes;
        if (m_model.head() == TextHead::Classes) {
            const std::string pool = (m_isDistilled || m_isRoberta ? "" : m_root) + m_heads.pool;
            hidden = writer.call(pool, m_heads.poolActivation, {writer.linear(pool, hidden, width, width)});
        } else {
            name = m_model.tagLayer();
        }
        m_facts.classes = m_model.rowsOf(name + ".weight");
        return writer.linear(name, hidden, width, m_facts.classes, m_model.has(name + ".bias"));
    }

private:
    std::int64_t pad() const { return m_model.config().integer("pad_token_id", 1); }

    Slot embed(TransformerWriter& writer, Slot ids, Slot mask) {
        const std::string name = m_root + "embeddings";
        const auto lookUp = [&](const char* part, std::int64_t rows, Slot indices) {
            return writer.embedding(name + part,
                                    m_model.take(name + part + ".weight", {rows, m_settings.width}), indices);
        };
        Slot hidden = writer.words(name + ".word_embeddings", m_words, ids);
        if (!m_isDistilled) {
            hidden = writer.sum(name, hidden,
                                lookUp(".token_type_embeddings", m_model.size("type_vocab_size", 2),
                                       writer.segments(name, ids)));
        }
        const Slot positions = m_isRoberta ? writer.call(name, "loupe::positions_after_pad", {ids, pad()})
                                           : writer.positions(name, mask, ids);
        hidden = writer.sum(
            name, hidden, lookUp(".position_embeddings", m_model.size("max_position_embeddings"), positions));
        return writer.named(name, writer.norm(name + ".LayerNorm", hidden));
    }

    Slot fillMask(TransformerWriter& writer, Slot hidden) {
        const std::string tokens = m_heads.tokens;
        hidden = writer.linear(m_heads.transform, hidden, m_settings.width, m_settings.width);
        hidden = m_isRoberta ? writer.call(m_heads.transform, "aten::gelu", {hidden})
                             : writer.activate(m_heads.transform, hidden);
        hidden = writer.norm(m_heads.transformNorm, hidden);
        const bool isTied = m_model.config().flag("tie_word_embeddings", true);
        const at::Tensor weights = isTied ? m_model.takeTied(tokens + ".weight", m_words)
                                          : m_model.take(tokens + ".weight", m_words.sizes().vec());
        // One bias has two names, and a file may have either or both.
        const std::string bias = m_model.has(tokens + ".bias") ? tokens + ".bias" : m_heads.tokenBias;
        m_model.skip(m_heads.tokenBias);
        return writer.product(tokens, hidden, weights, m_model.take(bias, {m_words.size(0)}));
    }

    /// What pretraining left, and what only the loss uses.
    void skipOtherHeads() {
        const bool fillsMasks = m_model.head() == TextHead::MaskedToken;
        const bool pools = m_model.head() == TextHead::Classes && !m_isDistilled && !m_isRoberta;
        m_model.skipWhere([&](const std::string& key) {
            const bool isOfMasks = key.starts_with("cls.predictions.") || key.starts_with("lm_head.") ||
                                   key.starts_with("vocab_");
            return (isOfMasks && !fillsMasks) || (key.starts_with(m_root + "pooler.") && !pools) ||
                   key.starts_with("cls.seq_relationship.") || key.ends_with("_ids") ||
                   key.starts_with("loss") || key.ends_with("class_weights");
        });
        for (const NamedTensor& named : m_model.checkpoint().tensors) {
            if (m_model.head() == TextHead::Tags && isCrfPart(named)) {
                m_model.skip(named.name); // it reads the head's scores, and is decoded outside the graph
            }
        }
    }

    ModelFolder& m_model;
    bool m_isDistilled;
    bool m_isRoberta;
    const BertHeads& m_heads;
    std::string m_root;
    TransformerSettings m_settings;
    at::Tensor m_words;
};

} // namespace

std::unique_ptr<Family> makeBert(ModelFolder& model) {
    return std::make_unique<Bert>(model);
}

} // namespace loupe
