#include "core/checkpoint/quantised/gguf_pairing.h"

#include "core/base/name_filter.h"
#include "core/checkpoint/roles.h"
#include "core/tensor/derived.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/rows.h"

namespace loupe {
namespace {

constexpr std::string_view kInterleaving = "llama smollm3 granite olmo mistral3";
constexpr std::string_view kNormsPlusOne = "gemma gemma2 gemma3";
constexpr std::string_view kRenamingOnly = "qwen2 qwen3 qwen2moe qwen3moe phi3 olmo2";

/// GGUF's name for a module, and the names that transformers may have, likeliest first. "#" is an expert.
constexpr auto kGgufModules = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"token_embd", "embed_tokens"},
    {"output_norm", "norm"},
    {"output", "lm_head"},
    {"attn_norm", "input_layernorm"},
    {"attn_q", "self_attn.q_proj"},
    {"attn_k", "self_attn.k_proj"},
    {"attn_v", "self_attn.v_proj"},
    {"attn_qkv", "self_attn.qkv_proj"},
    {"attn_output", "self_attn.o_proj"},
    {"attn_q_norm", "self_attn.q_norm"},
    {"attn_k_norm", "self_attn.k_norm"},
    {"post_attention_norm", "post_attention_layernorm"},
    {"ffn_norm", "pre_feedforward_layernorm post_attention_layernorm"},
    {"post_ffw_norm", "post_feedforward_layernorm"},
    {"ffn_gate", "mlp.gate_proj"},
    {"ffn_up", "mlp.up_proj mlp.gate_up_proj"},
    {"ffn_down", "mlp.down_proj"},
    {"ffn_gate_inp", "mlp.gate block_sparse_moe.gate"},
    {"ffn_gate_exps", "mlp.experts.#.gate_proj block_sparse_moe.experts.#.w1"},
    {"ffn_up_exps", "mlp.experts.#.up_proj block_sparse_moe.experts.#.w3"},
    {"ffn_down_exps", "mlp.experts.#.down_proj block_sparse_moe.experts.#.w2"},
    {"ffn_gate_shexp", "mlp.shared_expert.gate_proj"},
    {"ffn_up_shexp", "mlp.shared_expert.up_proj"},
    {"ffn_down_shexp", "mlp.shared_expert.down_proj"},
    {"ffn_gate_inp_shexp", "mlp.shared_expert_gate"},
});

class GgufTranslator {
public:
    GgufTranslator(const Value& metadata, std::string architecture, const std::vector<NamedTensor>& source)
        : m_metadata(metadata), m_architecture(std::move(architecture)) {
        static const NameFilter kWrappers(R"(^(.*/)?((module|_orig_mod|model|language_model)\.)*)");
        for (const NamedTensor& named : source) {
            if (!isTrainingState(named.name)) {
                m_source.emplace(kWrappers.replaced(named.name, ""), named);
            }
        }
    }

    void add(const NamedTensor& named, GgufAsSource& result) const {
        // blk.3.attn_q.weight, or token_embd.weight
        const auto parts = split(named.name, ".");
        const bool isInLayer = parts.size() == 4 && parts[0] == "blk";
        const std::string_view module = isInLayer ? parts[2] : parts[0];
        const auto* known =
            std::ranges::find(kGgufModules, module, [](const auto& row) { return row.first; });
        for (const std::string_view theirs : split(known == kGgufModules.end() ? "" : known->second, " ")) {
            const std::string key = isInLayer ? fmt::format("layers.{}.{}.{}", parts[1], theirs, parts.back())
                                              : fmt::format("{}.{}", theirs, parts.back());
            if (addExperts(named, key, result)) {
                return;
            }
            if (const auto found = m_source.find(key); found != m_source.end()) {
                result.tensors.push_back(
                    {found->second.name, restored(named.tensor, module, found->second.tensor->shape)});
                result.ownNames.push_back(named.name);
                return;
            }
        }
        result.tensors.push_back(named);
        result.ownNames.push_back(named.name);
    }

private:
    bool addExperts(const NamedTensor& named, const std::string& key, GgufAsSource& result) const {
        const std::size_t mark = key.find('#');
        if (mark == std::string::npos || named.tensor->shape.size() != 3) {
            return false;
        }
        const auto keyOf = [&](std::int64_t expert) {
            return std::string(key).replace(mark, 1, std::to_string(expert));
        };
        const std::int64_t count = named.tensor->shape[0];
        for (std::int64_t expert = 0; expert < count; ++expert) {
            if (!m_source.contains(keyOf(expert))) {
                return false;
            }
        }
        for (std::int64_t expert = 0; expert < count; ++expert) {
            result.tensors.push_back({m_source.at(keyOf(expert)).name, rowOf(named.tensor, expert)});
            result.ownNames.push_back(fmt::format("{}[{}]", named.name, expert));
        }
        return count > 0;
    }

    std::int64_t headCountOf(std::string_view module) const {
        const Value* ofKeys =
            module == "attn_k" ? m_metadata.find(m_architecture + ".attention.head_count_kv") : nullptr;
        const Value* count =
            ofKeys != nullptr ? ofKeys : m_metadata.find(m_architecture + ".attention.head_count");
        return count != nullptr && count->kind == Value::Kind::Integer ? count->integer() : 0;
    }

    SharedTensor restored(const SharedTensor& tensor, std::string_view module,
                          const Shape& sourceShape) const {
        if (isOneOf(m_architecture, kInterleaving) && (module == "attn_q" || module == "attn_k")) {
            const std::int64_t rows = tensor->shape.empty() ? 0 : tensor->shape[0];
            const std::int64_t heads = headCountOf(module);
            if (heads <= 0 || heads > rows || rows % (2 * heads) != 0) {
                throw Error("its count of attention heads does not fit the rows of Q and K, which cannot be "
                            "put back in order",
                            "Convert the model again.");
            }
            return rowsFrom(tensor, rows, [size = rows / heads](std::int64_t row) {
                const std::int64_t inHead = row % size;
                return row - inHead + 2 * (inHead % (size / 2)) + inHead / (size / 2);
            });
        }
        if (isOneOf(m_architecture, kNormsPlusOne) && module.ends_with("norm") && tensor->shape.size() == 1) {
            return differenceOf(
                tensorOf(DType::Float32, tensor->shape, std::vector<float>(tensor->shape[0], 1)), tensor);
        }
        if (tensor->shape.size() == 1 &&
            sourceShape == Shape{1, tensor->shape[0]}) { // the converter squeezes
            return std::make_shared<StoredTensor>(reshaped(*tensor, sourceShape));
        }
        return tensor;
    }

    const Value& m_metadata;
    std::string m_architecture;
    std::map<std::string, NamedTensor> m_source; ///< by their names below the model
};

} // namespace

GgufAsSource asSourceWeights(const Checkpoint& gguf, const std::vector<NamedTensor>& source) {
    const Value* stated = gguf.metadata->find("general.architecture");
    const std::string architecture =
        stated != nullptr && stated->kind == Value::Kind::String ? stated->text() : "";
    const bool isKnown = isOneOf(architecture, kInterleaving) || isOneOf(architecture, kNormsPlusOne) ||
                         isOneOf(architecture, kRenamingOnly);
    const auto isOfGguf = [](const NamedTensor& named) { return named.name.starts_with("blk."); };
    GgufAsSource result;
    if (!isKnown && std::ranges::any_of(gguf.tensors, isOfGguf) && std::ranges::none_of(source, isOfGguf)) {
        result.warning = fmt::format("It is not known how the converter rearranges the architecture {}, so "
                                     "the GGUF's tensors are not paired with their source.",
                                     inQuotes(architecture));
    }
    const GgufTranslator translator(*gguf.metadata, architecture,
                                    isKnown ? source : std::vector<NamedTensor>());
    for (std::size_t place = 0; place < gguf.tensors.size(); ++place) {
        blaming(gguf.path, [&] { translator.add(gguf.tensors[place], result); });
        result.places.resize(result.tensors.size(), place);
    }
    return result;
}

} // namespace loupe
