#include "core/engine/architectures/text/decoders.h"
#include "core/engine/architectures/text/transformer.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

constexpr BlockNames kGpt2Block{.self = {.norm = "ln_1", .query = "attn.c_attn", .output = "attn.c_proj"},
                                .feedNorm = "ln_2",
                                .widen = "mlp.c_fc",
                                .narrow = "mlp.c_proj"};

/// With a cache it gives the logits after the last step, and without one after each.
Graph writeGpt2(ModelFolder& model, bool hasCache) {
    const std::string root = model.has("wte.weight") ? "" : "transformer.";
    const std::int64_t width = model.size("n_embd");
    const std::int64_t heads = headsOf(model, "n_head", width);
    const std::int64_t headWidth = width / heads;
    const std::int64_t longest = model.size("n_positions");
    TransformerWriter writer(model, {.width = width,
                                     .heads = heads,
                                     .headWidth = headWidth,
                                     .inner = model.size("n_inner", 4 * width),
                                     .epsilon = model.number("layer_norm_epsilon", 1e-5),
                                     .activation = model.text("activation_function", "gelu_new"),
                                     .hasConv1dWeights = true});
    const Slot ids = writer.input("ids");
    const Slot mask = hasCache ? writer.growingMask(writer.input("ids_mask")) : writer.input("ids_mask");

    const at::Tensor table = model.takeEmbedding(root + "wte.weight", width);
    const Slot words = writer.embedding(root + "wte", table, ids);
    const Slot positions = writer.embedding(root + "wpe", model.take(root + "wpe.weight", {longest, width}),
                                            writer.call(root + "wpe", "loupe::positions", {mask, ids}));
    Slot hidden = writer.sum(root + "drop", words, positions);

    const Slot bias = writer.call(root + "mask", "loupe::causal_bias", {mask, ids});
    for (std::int64_t layer = 0; layer < model.size("n_layer"); ++layer) {
        const std::string name = fmt::format("{}h.{}", root, layer);
        double scale = model.number("scale_attn_weights", 1) != 0 ? 1 / std::sqrt(headWidth) : 1;
        if (model.number("scale_attn_by_inverse_layer_idx", 0) != 0) {
            scale /= static_cast<double>(layer + 1);
        }
        hidden = writer.block(name, kGpt2Block, hidden,
                              {bias, scale, hasCache ? std::optional(layer) : std::nullopt});
        model.skip(name + ".attn.bias"); // the causal mask, and what it fills in
        model.skip(name + ".attn.masked_bias");
    }
    writer.outputNextToken(writer.norm(root + "ln_f", hasCache ? writer.lastStep(hidden) : hidden), table,
                           model.number("tie_word_embeddings", 1) != 0);

    model.skipWhere([](const std::string& key) { // heads that stand beside the one that writes
        return key.starts_with("v_head.") || key.starts_with("multiple_choice_head.");
    });
    return writer.finish();
}

} // namespace

Decoder buildGpt2(ModelFolder& model) {
    return {.step = writeGpt2(model, /*hasCache=*/true),
            .device = model.device(),
            .longestPrompt = model.size("n_positions")};
}

Graph buildWholeGpt2(ModelFolder& model) {
    return writeGpt2(model, /*hasCache=*/false);
}

} // namespace loupe
