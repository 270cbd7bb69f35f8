#include "core/engine/architectures/vision/vit_names.h"

namespace loupe {

VitNames vitNamesOf(const Weights& weights) {
    if (weights.hasModule("patch_embed")) {
        return {"patch_embed.proj",
                {"cls_token", "dist_token", "reg_token"},
                "pos_embed",
                "blocks.{}",
                "norm1",
                "attn",
                {"attn.qkv"},
                "attn.proj",
                "norm2",
                "mlp.fc1",
                "mlp.act",
                "mlp.fc2",
                "norm",
                {"head", "head_dist"}};
    }
    if (weights.hasModule("conv_proj")) {
        const bool isEarly =
            weights.hasModule("encoder.layers.encoder_layer_0.mlp.linear_1"); // as in the published files
        return {"conv_proj",
                {"class_token"},
                "encoder.pos_embedding",
                "encoder.layers.encoder_layer_{}",
                "ln_1",
                "self_attention",
                {"self_attention.in_proj"},
                "self_attention.out_proj",
                "ln_2",
                isEarly ? "mlp.linear_1" : "mlp.0",
                "mlp.1",
                isEarly ? "mlp.linear_2" : "mlp.3",
                "encoder.ln"};
    }
    const std::string root = weights.hasModule("vit") ? "vit." : "deit.";
    VitNames names{root + "embeddings.patch_embeddings.projection",
                   {root + "embeddings.cls_token", root + "embeddings.distillation_token"},
                   root + "embeddings.position_embeddings",
                   root + "encoder.layer.{}",
                   "layernorm_before",
                   "attention",
                   {"attention.attention.query", "attention.attention.key", "attention.attention.value"},
                   "attention.output.dense",
                   "layernorm_after",
                   "intermediate.dense",
                   "intermediate.intermediate_act_fn",
                   "output.dense",
                   root + "layernorm",
                   {"cls_classifier", "distillation_classifier"},
                   true};
    if (weights.hasModule(root + "layers")) { // as transformers 5 has them in memory
        names.block = root + "layers.{}";
        names.projections = {"attention.q_proj", "attention.k_proj", "attention.v_proj"};
        names.attentionOutput = "attention.o_proj";
        names.expansion = "mlp.fc1";
        names.activation = "mlp.activation_fn";
        names.contraction = "mlp.fc2";
    }
    return names;
}

} // namespace loupe
