#include "core/engine/architectures/text/bert.h"

#include "core/base/text.h"
#include "core/engine/architectures/text/transformer.h"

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

/// Throws for a BERT of another kind than is built.
std::string headOfTagger(const ModelFolder& model) {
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
    return *headName;
}

} // namespace

Graph buildBertTagger(ModelFolder& model, std::int64_t tags) {
    const std::string root = model.has("embeddings.word_embeddings.weight") ? "" : "bert.";
    const std::int64_t width = model.size("hidden_size");
    const std::int64_t heads = headsOf(model, "num_attention_heads", width);
    const std::int64_t headWidth = width / heads;
    const std::string head = headOfTagger(model);
    TransformerWriter writer(model, {.width = width,
                                     .heads = heads,
                                     .headWidth = headWidth,
                                     .inner = model.size("intermediate_size"),
                                     .epsilon = model.number("layer_norm_eps", 1e-12),
                                     .activation = model.text("hidden_act", "gelu"),
                                     .normsFirst = false});
    const Slot ids = writer.input("ids");
    const Slot mask = writer.input("ids_mask");

    const std::string first = root + "embeddings";
    const Slot words = writer.embedding(first + ".word_embeddings",
                                        model.takeEmbedding(first + ".word_embeddings.weight", width), ids);
    const Slot positions = writer.embedding(
        first + ".position_embeddings",
        model.take(first + ".position_embeddings.weight", {model.size("max_position_embeddings"), width}),
        writer.call(first, "loupe::positions", {mask, ids}));
    const at::Tensor firstSegment =
        model.take(first + ".token_type_embeddings.weight", {model.size("type_vocab_size", 2), width})[0];
    Slot hidden = writer.sum(first, words, writer.call(first, "aten::add.Tensor", {positions, firstSegment}));
    hidden = writer.named(first, writer.norm(first + ".LayerNorm", hidden));

    const BlockContext context{writer.call(root + "encoder", "loupe::padding_bias", {mask}),
                               1 / std::sqrt(headWidth)};
    for (std::int64_t layer = 0; layer < model.size("num_hidden_layers"); ++layer) {
        hidden = writer.block(fmt::format("{}encoder.layer.{}", root, layer), kBertBlock, hidden, context);
    }
    writer.output(kLogits, writer.linear(head, hidden, width, tags));

    model.skipWhere([&](const std::string& key) { // what pretraining left, and what only the loss uses
        return key.starts_with(root + "pooler.") || key.starts_with("cls.") || key.ends_with("_ids") ||
               key.starts_with("loss") || key.ends_with("class_weights");
    });
    return writer.finish();
}

} // namespace loupe
