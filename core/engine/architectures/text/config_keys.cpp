#include "core/engine/architectures/text/config_keys.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {
namespace {

constexpr auto* kUnappliedKeyAdvice =
    "If the model does not depend on it, remove it from the file. Otherwise the model cannot be run here.";

/// Training, saving, labels, other heads, and which implementation runs.
constexpr std::string_view kHarmlessModelKeys =
    "_* architectures model_type transformers_version dtype torch_dtype *_token_id *_token_ids id2label "
    "label2id num_labels problem_type finetuning_task task_specific_params tokenizer_class prefix "
    "name_or_path initializer_* init_std *dropout *dropout_prob dropout_rate *_pdrop *layerdrop use_cache "
    "gradient_checkpointing* output_* return_dict torchscript use_bfloat16 tf_legacy_loss "
    "chunk_size_feed_forward pretraining_tp tie_weights_ tie_word_embeddings is_encoder_decoder summary_* "
    "pooler_* directionality attn_implementation use_flash_attention_2 flash_attention unsloth_* "
    "transformers.js_config is_llama_config sbert_* sentence_transformers quantization_config "
    "compression_config keys_to_ignore_at_inference base_model_* tp_plan";

/// These stood in config.json before there was a generation_config.json, and are read with its rules.
constexpr std::string_view kGenerationKeys =
    "max_length min_length max_new_tokens min_new_tokens do_sample early_stopping num_beams num_beam_groups "
    "diversity_penalty temperature top_k top_p typical_p repetition_penalty length_penalty "
    "*no_repeat_ngram_size bad_words_ids num_return_sequences return_dict_in_generate remove_invalid_values "
    "exponential_decay_length_penalty *suppress_tokens force_bos_token_to_be_generated cache_implementation";

constexpr std::string_view kWordsOfArchitecture =
    "rope rotary alibi attention attn norm normalize layernorm ln window sliding layer layers head heads "
    "expert "
    "experts "
    "moe mlp ffn bias scale scaling scalar multiplier act activation position positions pos embedding "
    "embeddings embed softcapping cap clip residual causal bidirectional decoder encoder hidden dim qk qkv "
    "kv logit logits eps epsilon parallel";

bool isNamedAfterArchitecture(const std::string& key) {
    return std::ranges::any_of(split(key, "_"),
                               [](std::string_view word) { return isOneOf(word, kWordsOfArchitecture); });
}

} // namespace

void requireSetting(const ConfigView& config, const char* key, const Json& value) {
    if (!config[key].is_null() && config[key] != value) {
        throw config.unsupported(key, kUnappliedKeyAdvice);
    }
}

void refuseChangedArchitecture(const ConfigView& config) {
    if (!config["pruned_heads"].empty()) {
        throw Error("its config.json sets pruned_heads, which is not supported",
                    "Use the model from before it was pruned.");
    }
    for (const auto& [name, code] : config["auto_map"].items()) {
        if (name.starts_with("AutoModel")) {
            throw Error(
                "its config.json sets auto_map: the model has Python code of its own, which is never run",
                "If transformers' own class gives the same results, remove auto_map from the file.");
        }
    }
    if (contains(member(config.json(), "quantization_config").dump(), "\"input_activations\":{")) {
        throw Error("its quantization_config also rounds the activations, which tensorloupe cannot apply",
                    "Use the model from before it was quantised.");
    }
}

std::vector<std::string> accountForConfigKeys(const ConfigView& config, const TextFamily& family) {
    config.ignore(kHarmlessModelKeys);
    config.ignore(kGenerationKeys);
    for (const char* key : {"is_decoder", "add_cross_attention", "tie_encoder_decoder", "rope_interleaved",
                            "use_bidirectional_attention", "use_mrope"}) {
        requireSetting(config, key, false);
    }
    requireSetting(config, "is_causal", family.form == TextForm::Decoder);

    std::vector<std::string> notes = config.unread();
    std::erase_if(notes, isNamedAfterArchitecture);
    for (const std::string& key : notes) {
        config[key];
    }
    config.refuseUnread(kUnappliedKeyAdvice);
    if (notes.empty()) {
        return {};
    }
    return {fmt::format("Its config.json also has {}, which transformers' {} does not read either.",
                        listNames(notes, 8), family.title)};
}

} // namespace loupe
