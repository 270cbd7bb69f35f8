#include "core/checkpoint/adapters/adapter.h"

#include "core/base/config_view.h"
#include "core/base/name_filter.h"
#include "core/checkpoint/model_type.h"
#include "core/checkpoint/roles.h"
#include "core/tensor/read_values.h"

namespace loupe {
namespace {

constexpr const char* kMergeInPeft = "Merge it with PEFT's merge_and_unload, and open the result.";

/// A number that some modules have in place of the usual one. The first pattern that matches wins.
class ModulePatterns {
public:
    ModulePatterns(const ConfigView& config, const Path& file, const char* usualKey, const char* key)
        : m_usual(config.number(usualKey, NAN)) {
        if (!std::isfinite(m_usual)) {
            throw Error(fmt::format("it has no {}", inQuotes(usualKey)),
                        "Save the adapter again with save_pretrained.");
        }
        if (config[key].empty()) {
            return;
        }
        const auto inOrder = nlohmann::ordered_json::parse(readTextFile(file)).at(key);
        for (const auto& [pattern, number] : inOrder.items()) {
            if (!inOrder.is_object() || !number.is_number()) {
                throw config.unsupported(key, "It should have a number for each pattern.");
            }
            m_patterns.emplace_back(NameFilter(fmt::format(R"(^(.*\.)?({})$)", pattern)),
                                    number.get<double>());
        }
    }

    double of(const std::string& module) const {
        const auto found = std::ranges::find_if(
            m_patterns, [&](const auto& pattern) { return pattern.first.matches(module); });
        return found == m_patterns.end() ? m_usual : found->second;
    }

private:
    double m_usual;
    std::vector<std::pair<NameFilter, double>> m_patterns;
};

void accountForOtherSettings(const ConfigView& config) {
    // These choose which tensors there are, or matter only in training.
    config.ignore(
        "auto_mapping revision task_type inference_mode peft_version target_modules exclude_modules "
        "layers_to_transform layers_pattern bias lora_bias lora_dropout megatron_core qalora_group_size "
        "eva_config runtime_config merge_weights");
    // The others change the base as training begins.
    config.expect("init_lora_weights", {true, false, "gaussian", "eva", "orthogonal"});
    config.expect("loftq_config", {Json::object()});
    for (const auto& [key, value] : config.json().items()) {
        config.expect(key, {false, Json::object(), Json::array()}); // a method that is switched off
    }
    config.refuseUnread(kMergeInPeft);
}

/// The member of an update that a key names.
struct FactorKey {
    std::string_view ending;
    SharedTensor LowRankUpdate::* part;
};

constexpr auto kFactorKeys = std::to_array<FactorKey>({
    {".lora_A.weight", &LowRankUpdate::down},
    {".lora_B.weight", &LowRankUpdate::up},
    {".lora_B.bias", &LowRankUpdate::bias},
    {".lora_embedding_A", &LowRankUpdate::down},
    {".lora_embedding_B", &LowRankUpdate::up},
    {".lora_magnitude_vector", &LowRankUpdate::magnitude},
    {".lora_magnitude_vector.weight", &LowRankUpdate::magnitude},
});

/// With its embeddings, PEFT saves a module that it trained whole three times: under the plain name, again
/// under its wrapper's, and as it was before training.
bool isSpareCopy(const std::string& name, const Checkpoint& checkpoint) {
    static const NameFilter kCopy(R"((?<=\.)(original_module|modules_to_save(\.default)?)\.)");
    return kCopy.matches(name) &&
           (contains(name, ".original_module.") ||
            std::ranges::count(checkpoint.tensors, kCopy.replaced(name, ""), &NamedTensor::name) > 0);
}

void sortTensors(const Checkpoint& checkpoint, Adapter& adapter) {
    static const NameFilter kWrappers(
        R"(^(base_model\.model\.)+|(?<![^.])(_orig_mod|base_layer|modules_to_save(\.default)?)\.|(?<=lora_[AB])\.default)");
    static const NameFilter kOfOtherMethod(R"(lora_|trainable_tokens)");
    std::map<std::string, LowRankUpdate> updates;
    for (const auto& [name, tensor] : checkpoint.tensors) {
        inTensor(name, [&, &stored = tensor] { refuseUnreadable(*stored); });
        const std::string key = kWrappers.replaced(name, "");
        if (isSpareCopy(name, checkpoint)) {
            continue;
        }
        const auto* factor = std::ranges::find_if(
            kFactorKeys, [&](const FactorKey& one) { return key.ends_with(one.ending); });
        if (factor != kFactorKeys.end()) {
            LowRankUpdate& update = updates[key.substr(0, key.size() - factor->ending.size())];
            update.*factor->part = tensor;
            update.isEmbedding |= contains(factor->ending, "embedding");
        } else if (kOfOtherMethod.matches(key)) {
            throw Error(fmt::format("it has {}, which plain LoRA and DoRA do not", inQuotes(name)),
                        kMergeInPeft);
        } else {
            adapter.replacements.push_back({key, tensor});
        }
    }
    for (auto& [module, update] : updates) {
        update.module = module;
        adapter.updates.push_back(std::move(update));
    }
}

void refuseOddFactors(const LowRankUpdate& update, double statedRank, bool usesDora) {
    const auto refuse = [&](const std::string& what) {
        throw Error(fmt::format("the module {} {}", inQuotes(update.module), what),
                    "Keep the adapter's weights with the adapter_config.json that was saved with them.");
    };
    if (!update.down || !update.up) {
        refuse(update.down ? "has no lora_B" : "has no lora_A");
    }
    if (update.down->elementCount() == 0 || update.up->elementCount() == 0) {
        throw Error(fmt::format("the factors of {} are empty", inQuotes(update.module)),
                    "Under DeepSpeed's stage 3 or FSDP, gather the parameters before saving.");
    }
    const Shape& up = update.up->shape;
    if (update.down->shape.size() < 2 || up.size() != update.down->shape.size() || up[1] != update.rank() ||
        update.up->elementCount() != up[0] * up[1]) {
        refuse(fmt::format("has factors of the shapes {} and {}, which make no product", formatShape(up),
                           formatShape(update.down->shape)));
    }
    if (static_cast<double>(update.rank()) != statedRank) {
        refuse(fmt::format("has rank {}, and the config says {}", update.rank(), statedRank));
    }
    if (usesDora != (update.magnitude != nullptr)) {
        refuse(usesDora ? "has no lora_magnitude_vector, although use_dora is set"
                        : "has a lora_magnitude_vector, although use_dora is not set");
    }
    for (const SharedTensor& vector : {update.bias, update.magnitude}) {
        if (vector && vector->elementCount() != up[0]) {
            refuse("has a bias or magnitude of the wrong length");
        }
    }
}

} // namespace

bool isAdapter(const Checkpoint& checkpoint) {
    const auto isFactor = [](const NamedTensor& named) { return roleOf(named) == TensorRole::AdapterFactor; };
    const bool hasConfig = isFile(folderOfModel(checkpoint.path) / "adapter_config.json");
    if (checkpoint.path.stem() == "adapter_model") {
        return true;
    }
    // A whole model that was saved with its adapter has the base's layers too.
    const bool hasBase = std::ranges::any_of(checkpoint.tensors, [&](const NamedTensor& named) {
        return named.name.ends_with(".base_layer.weight") && !contains(named.name, "embed") &&
               !contains(named.name, "lm_head");
    });
    return !hasBase && std::ranges::any_of(checkpoint.tensors, isFactor) &&
           std::ranges::all_of(checkpoint.tensors, [&](const NamedTensor& named) {
               return named.name.starts_with(kPeftPrefix) || (hasConfig && isFactor(named));
           });
}

Adapter readAdapter(const Checkpoint& checkpoint) {
    if (!isAdapter(checkpoint)) {
        throw Error("it is not an adapter of PEFT's",
                    "Name the folder with adapter_config.json and adapter_model.safetensors.",
                    checkpoint.path);
    }
    refuseOtherWeights(checkpoint);
    Adapter adapter{checkpoint.path, folderOfModel(checkpoint.path) / "adapter_config.json",
                    checkpoint.files};
    if (!isFile(adapter.config)) {
        throw Error(
            "there is no adapter_config.json beside it, and only that tells how much the adapter counts",
            "Keep the two files together.", checkpoint.path);
    }
    adapter.files.push_back(adapter.config);
    const ConfigView config = readConfigView(adapter.config);
    if (lowerCase(config.text("peft_type", "LORA")) != "lora") {
        throw config.unsupported("peft_type", kMergeInPeft).about(adapter.config);
    }
    const auto patterns = [&](const char* usualKey, const char* key) {
        return blaming(adapter.config, [&] { return ModulePatterns(config, adapter.config, usualKey, key); });
    };
    const ModulePatterns ranks = patterns("r", "rank_pattern");
    const ModulePatterns alphas = patterns("lora_alpha", "alpha_pattern");
    blaming(checkpoint.path, [&] {
        const bool isRankStabilised = config.flag("use_rslora", false);
        const bool usesDora = config.flag("use_dora", false);
        adapter.statesTransposed = config.flag("fan_in_fan_out", false);
        adapter.baseName = config.text("base_model_name_or_path");
        for (const Json& module : config["modules_to_save"]) {
            adapter.newModules.push_back(module.is_string() ? module.get<std::string>() : "");
        }
        accountForOtherSettings(config);
        sortTensors(checkpoint, adapter);
        for (LowRankUpdate& update : adapter.updates) {
            const double rank = ranks.of(update.module);
            refuseOddFactors(update, rank, usesDora);
            update.scale = alphas.of(update.module) / (isRankStabilised ? std::sqrt(rank) : rank);
        }
        if (adapter.updates.empty()) {
            throw Error("it has no lora_A or lora_B, so it was saved empty",
                        "Save it again with save_pretrained.");
        }
    });
    return adapter;
}

} // namespace loupe
