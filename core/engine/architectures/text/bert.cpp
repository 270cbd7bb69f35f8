#include "core/engine/architectures/text/bert.h"

#include "core/engine/graph/tensors.h"

#include <ATen/ops/embedding.h>
#include <c10/core/InferenceMode.h>

#include <array>
#include <cmath>

namespace loupe {

BertClassifier::BertClassifier(ModelFolder& model, std::int64_t tags) {
    const std::string root = model.has("embeddings.word_embeddings.weight") ? "" : "bert.";
    const std::int64_t width = model.size("hidden_size");
    const std::int64_t inner = model.size("intermediate_size");
    const std::int64_t heads = headsOf(model, "num_attention_heads", width);
    const double epsilon = model.number("layer_norm_eps", 1e-12);
    if (model.text("position_embedding_type", "absolute") != "absolute") {
        throw Error("its positions are not absolute, which is not supported",
                    "Save its emissions, and use tag decode.");
    }
    if (model.number("is_decoder", 0) != 0) {
        throw Error("its config.json sets is_decoder, which is not supported",
                    "Save its emissions, and use tag decode.");
    }
    constexpr std::array kHeadNames{"classifier", "hidden2tag", "hidden2label", "fc"};
    const auto* headName = std::ranges::find_if(
        kHeadNames, [&](const std::string& name) { return model.has(name + ".weight"); });
    if (headName == kHeadNames.end() ||
        contains(member(model.config(), "architectures").dump(), "ForSequenceClassification")) {
        throw Error("this BERT does not classify tokens",
                    "Give one that was saved from BertForTokenClassification.");
    }
    m_classifier = takeLinear(model, *headName, width, tags);
    m_words = model.takeEmbedding(root + "embeddings.word_embeddings.weight", width);
    m_positions = model
                      .take(root + "embeddings.position_embeddings.weight",
                            {model.size("max_position_embeddings"), width})
                      .add(model.take(root + "embeddings.token_type_embeddings.weight",
                                      {model.size("type_vocab_size", 2), width})[0]);
    m_inputNorm = takeLayerNorm(model, root + "embeddings.LayerNorm", width, epsilon);
    for (std::int64_t layer = 0; layer < model.size("num_hidden_layers"); ++layer) {
        const std::string name = fmt::format("{}encoder.layer.{}.", root, layer);
        const auto square = [&](const char* part) {
            return takeLinear(model, name + "attention." + part, width, width);
        };
        m_blocks.push_back(
            {.normsFirst = false,
             .self = {square("self.query"), square("self.key"), square("self.value"), square("output.dense"),
                      heads, std::sqrt(static_cast<double>(heads) / static_cast<double>(width))},
             .selfNorm = takeLayerNorm(model, name + "attention.output.LayerNorm", width, epsilon),
             .widen = takeLinear(model, name + "intermediate.dense", width, inner),
             .activation = activationNamed(model.text("hidden_act", "gelu")),
             .narrow = takeLinear(model, name + "output.dense", inner, width),
             .feedNorm = takeLayerNorm(model, name + "output.LayerNorm", width, epsilon)});
    }
    model.skipWhere([&](const std::string& key) { // what pretraining left, and what only the loss uses
        return key.starts_with(root + "pooler.") || key.starts_with("cls.") || key.ends_with("_ids") ||
               key.starts_with("loss") || key.ends_with("class_weights");
    });
}

FloatArray BertClassifier::scoresOf(const TokenRows& rows, const Progress& progress) const {
    const c10::InferenceMode noGradients;
    const auto [ids, mask] = paddedRows(rows, /*padsLeft=*/false, m_words.device());
    const at::Tensor bias = paddingBias(mask);
    at::Tensor hidden = m_inputNorm(at::embedding(m_words, ids).add_(m_positions.narrow(0, 0, ids.size(1))));
    for (const Block& block : m_blocks) {
        progress.throwIfCancelled();
        KeysAndValues unkept;
        hidden = block(hidden, bias, unkept);
    }
    return toFloatArray(m_classifier(hidden));
}

} // namespace loupe
