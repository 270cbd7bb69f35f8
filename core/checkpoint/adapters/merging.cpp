#include "core/checkpoint/adapters/merging.h"

#include "core/base/json.h"
#include "core/base/ledger.h"
#include "core/base/lists.h"
#include "core/base/name_filter.h"
#include "core/checkpoint/adapters/base_keys.h"
#include "core/checkpoint/adapters/updated_weight.h"
#include "core/checkpoint/diff.h"
#include "core/checkpoint/model_type.h"
#include "core/checkpoint/roles.h"
#include "core/checkpoint/state_dict.h"
#include "core/tensor/copy_tree.h"
#include "core/tensor/derived.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"

namespace loupe {
namespace {

/// Whether the config says that the head is the embedding, and the file has it only once.
bool hasTiedHead(const Checkpoint& base) {
    static const NameFilter kOfLanguageModel("CausalLM|LMHead|ConditionalGeneration");
    if (transformersTypeOf(base.path).empty() ||
        std::ranges::any_of(base.tensors, [](const NamedTensor& named) {
            return contains(named.name, "lm_head") || contains(named.name, "embed_out");
        })) {
        return false;
    }
    const Json config = readJsonFile(folderOfModel(base.path) / "config.json");
    return member(config, "tie_word_embeddings") != false &&
           kOfLanguageModel.matches(member(config, "architectures").dump());
}

class AdapterMerger {
public:
    AdapterMerger(const Checkpoint& base, const Adapter& adapter, Rounding rounding)
        : m_base(base), m_adapter(adapter), m_rounding(rounding),
          m_weights(findStateDict(base.tensors, base.root)), m_keys(m_weights.tensors, base.path) {
        for (const auto& [key, tensor] : m_weights.tensors) {
            m_tensors[key] = tensor;
        }
    }

    Merged merge() && {
        Merged merged{m_base};
        std::ranges::for_each(m_adapter.replacements, std::bind_front(&AdapterMerger::replace, this));
        for (const LowRankUpdate& update : m_adapter.updates) {
            merged.updated.push_back(m_weights.prefix + apply(update));
        }
        if (hasTiedHead(m_base)) {
            partHeadFromEmbedding(merged);
        }
        rebuild(merged.checkpoint);
        return merged;
    }

private:
    Error misfit(const std::string& what) const {
        const std::string advice = m_adapter.baseName.empty()
                                       ? "Name the model that it was trained on."
                                       : fmt::format("It was trained on {}.", inQuotes(m_adapter.baseName));
        return Error(fmt::format("it does not fit {}: {}", inQuotes(m_base.path.filename().string()), what),
                     advice, m_adapter.path);
    }

    SharedTensor inTypeOf(const StoredTensor& original, const SharedTensor& tensor) const {
        if (m_rounding == Rounding::ToBaseType) {
            return castTo(original.dtype, tensor);
        }
        StoredTensor exact = *tensor;
        exact.storedType = original.typeName(); // the types do not differ in any way that counts
        return std::make_shared<StoredTensor>(std::move(exact));
    }

    void replace(const NamedTensor& replacement) {
        const std::string key = m_keys.find(replacement.name);
        if (!key.empty()) {
            const Shape& shape = replacement.tensor->shape;
            const Shape& before = m_tensors[key]->shape;
            // There may be more tokens or other classes, and so more rows.
            if (shape.size() != before.size() ||
                (!shape.empty() && !std::equal(shape.begin() + 1, shape.end(), before.begin() + 1))) {
                throw misfit(fmt::format("{} has the shape {}, and the base's {}", inQuotes(key),
                                         formatShape(shape), formatShape(before)));
            }
            m_tensors[key] = inTypeOf(*m_tensors[key], replacement.tensor);
            return;
        }
        const auto isInside = [&](const std::string& module) {
            return contains(replacement.name, module + '.');
        };
        // A module of the base's own that is not found under this name would stay beside its replacement.
        const bool isHead = !hasWord(replacement.name, ".", {"layer", "layers", "h", "blocks"});
        if (!m_weights.prefix.empty() || !isHead ||
            (std::ranges::none_of(m_adapter.newModules, isInside) && !isInside("lm_head"))) {
            throw misfit("the base has no " + inQuotes(replacement.name));
        }
        m_added.push_back(replacement.name);
        m_tensors[replacement.name] = replacement.tensor;
    }

    /// GPT-2 keeps its weights as [inputs, outputs]. PEFT goes by the layer's class, whatever the config
    /// says.
    bool isTransposed(const LowRankUpdate& update, const std::string& key, const Shape& shape) const {
        static const NameFilter kOfConv1D(R"(\.(c_proj|q_attn)\.weight$)");
        if (update.isEmbedding || shape.size() != 2) {
            return update.isEmbedding;
        }
        if (shape[0] != shape[1]) {
            return shape[0] != update.up->shape[0];
        }
        const auto sibling = m_tensors.find(kOfConv1D.replaced(key, ".c_attn.weight"));
        if (kOfConv1D.matches(key) && sibling != m_tensors.end() && sibling->second->shape.size() == 2) {
            return sibling->second->shape[0] < sibling->second->shape[1];
        }
        return m_adapter.statesTransposed &&
               std::ranges::any_of(m_weights.tensors, [](const NamedTensor& named) {
                   return contains(named.name, "c_attn") || contains(named.name, "c_fc");
               });
    }

    std::string apply(const LowRankUpdate& update) {
        std::string key = m_tensors.contains(update.module + ".weight")
                              ? update.module + ".weight"
                              : m_keys.find(update.module + ".weight");
        if (key.empty()) {
            throw misfit(fmt::format("the base has no module {}{}", inQuotes(update.module),
                                     update.module.ends_with("lm_head")
                                         ? " apart from its embedding, which a merge would change too"
                                         : ""));
        }
        const SharedTensor weight = m_tensors[key];
        if (weight->holdsCodes || !whyUnreadable(*weight).empty() ||
            traits(weight->dtype).kind != DTypeKind::Float) {
            throw misfit(fmt::format("the values of the base's {} cannot be read", inQuotes(key)));
        }
        const bool isTurned = isTransposed(update, key, weight->shape);
        Shape product = update.down->shape;
        product[0] = update.up->shape[0];
        const bool mayBeTurned = update.isEmbedding || m_adapter.statesTransposed || contains(key, ".c_");
        if (isTurned && mayBeTurned) {
            std::ranges::reverse(product);
        }
        if (product != weight->shape) {
            throw misfit(fmt::format("the update of {} has the shape {}, and the base's weight {}",
                                     inQuotes(update.module), formatShape(product),
                                     formatShape(weight->shape)));
        }
        m_tensors[key] = inTypeOf(*weight, updatedWeight(weight, update, isTurned));
        if (update.bias) {
            addBias(update, key.substr(0, key.rfind('.')) + ".bias");
        }
        return key;
    }

    void addBias(const LowRankUpdate& update, const std::string& key) {
        const auto found = m_tensors.find(key);
        if (found == m_tensors.end() || found->second->shape != update.bias->shape) {
            throw misfit(fmt::format("the module {} has a lora_bias, and the base's has no bias",
                                     inQuotes(update.module)));
        }
        std::vector<float> sums = readReals<float>(*found->second);
        std::ranges::transform(
            sums, readReals<float>(*update.bias), sums.begin(),
            [&](float own, float added) { return own + added * static_cast<float>(update.scale); });
        found->second = inTypeOf(*found->second, tensorOf(DType::Float32, update.bias->shape, sums));
    }

    /// In training, the head went on using the base's embedding while the adapter had a copy or an update of
    /// it.
    void partHeadFromEmbedding(Merged& merged) {
        const auto embedding = std::ranges::find_if(m_weights.tensors, isOfTokens);
        if (embedding == m_weights.tensors.end() || !m_weights.prefix.empty()) {
            return;
        }
        const bool isCopied = std::ranges::any_of(m_adapter.newModules, [&](const std::string& module) {
            return embedding->name.ends_with(module + ".weight");
        });
        if (isCopied && m_tensors.try_emplace("lm_head.weight", embedding->tensor).second) {
            m_added.emplace_back("lm_head.weight");
        }
        if (m_tensors.contains("lm_head.weight")) {
            if (isCopied || std::ranges::count(merged.updated, "lm_head.weight") > 0 ||
                std::ranges::count(m_adapter.newModules, "lm_head") > 0) {
                merged.checkpoint.warnings.emplace_back(
                    "The head no longer equals the embedding, so set tie_word_embeddings to false in the "
                    "merged model's config.");
            }
        } else if (std::ranges::count(merged.updated, embedding->name) > 0) {
            merged.checkpoint.warnings.emplace_back(
                "The base's head is tied to its embedding, so that the embedding's update changes the head "
                "too, as it did not in training.");
        }
    }

    void rebuild(Checkpoint& merged) const {
        struct Arenas {
            std::shared_ptr<const ValueArena> ofBase;
            ValueArena own;
        };
        const auto arenas = std::make_shared<Arenas>();
        arenas->ofBase = m_base.arena;
        const auto tensorFor = [&](const NamedTensor& named) {
            const auto found = named.name.starts_with(m_weights.prefix)
                                   ? m_tensors.find(named.name.substr(m_weights.prefix.size()))
                                   : m_tensors.end();
            return found == m_tensors.end() ? named.tensor : found->second;
        };
        Value& root = arenas->own.add(Value::Kind::Dict) =
            plainCopy(*m_base.root, arenas->own, {.tensor = tensorFor});
        for (NamedTensor& named : merged.tensors) {
            named.tensor = tensorFor(named);
        }
        for (const std::string& key : m_added) {
            arenas->own.insert(root, key, arenas->own.addTensor(*m_tensors.at(key)));
            merged.tensors.push_back({key, m_tensors.at(key)});
        }
        if (!m_added.empty()) {
            merged.warnings.push_back(
                fmt::format("The adapter brings {}, which the base lacks.", listNames(m_added)));
        }
        merged.arena = {arenas, &arenas->own};
        merged.root = &root;
        append(merged.files, m_adapter.files);
    }

    const Checkpoint& m_base;
    const Adapter& m_adapter;
    Rounding m_rounding;
    StateDict m_weights;
    BaseKeys m_keys;
    std::map<std::string, SharedTensor> m_tensors; ///< by their keys, with the changes so far
    std::vector<std::string> m_added;
};

} // namespace

Merged withAdapter(const Checkpoint& base, const Adapter& adapter, Rounding rounding) {
    if (std::ranges::any_of(base.tensors, [](const NamedTensor& named) {
            return roleOf(named) == TensorRole::AdapterFactor;
        })) {
        throw Error("it has an adapter's factors itself, and so is no base",
                    "Name the model that the adapter was trained on.", base.path);
    }
    return AdapterMerger(base, adapter, rounding).merge();
}

} // namespace loupe
