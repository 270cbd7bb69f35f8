#include "core/engine/architectures/text/adapted_weights.h"

#include "core/base/text.h"
#include "core/checkpoint/adapters/merging.h"
#include "core/checkpoint/model_type.h"
#include "core/checkpoint/roles.h"

#include <fmt/format.h>

namespace loupe {
namespace {

/// Without any adapter that lies in its folder.
Checkpoint openBaseWeights(const TextModelSource& source, const Progress& progress) {
    Checkpoint base = openCheckpoint(source.model, progress);
    refuseOtherWeights(base);
    if (isFolder(source.model) && isFile(source.model / "adapter_config.json")) {
        // The weights may have been merged with it already, and nothing here tells.
        if (source.adapter.empty()) {
            throw Error("its folder also holds a PEFT adapter (adapter_config.json)",
                        "To apply it, name the folder again with --adapter. To run the weights alone, name "
                        "their file.")
                .mendedBy("--adapter");
        }
        base = openCheckpoint(Path(base.path), progress);
    }
    for (const NamedTensor& named : base.tensors) {
        if (roleOf(named) == TensorRole::AdapterFactor) {
            throw Error(
                fmt::format("it holds an adapter that is not merged, such as {}", inQuotes(named.name)),
                "Save the adapter alone with save_pretrained(), and give it with --adapter.");
        }
    }
    return base;
}

/// By its own name, since its folder may hold the base too.
Path weightsOfAdapter(const Path& adapter) {
    for (const char* name : {"adapter_model.safetensors", "adapter_model.bin"}) {
        if (isFile(adapter / name)) {
            return adapter / name;
        }
    }
    return adapter;
}

bool canRunBeside(const LowRankUpdate& update, const Adapter& adapter, const StoredTensor& weight) {
    const bool isReplaced = std::ranges::any_of(adapter.replacements, [&](const NamedTensor& named) {
        return named.name.ends_with(update.module + ".weight");
    });
    return !update.isEmbedding && !update.bias && !update.magnitude && !isReplaced &&
           !contains(update.module, "lm_head") && traits(weight.dtype).bytes == 2;
}

} // namespace

AdaptedWeights openAdaptedWeights(const TextModelSource& source, const Progress& progress) {
    Checkpoint base = openBaseWeights(source, progress);
    if (source.adapter.empty()) {
        return {std::move(base)};
    }

    const Adapter adapter = readAdapter(openCheckpoint(weightsOfAdapter(source.adapter), progress));
    Merged merged = withAdapter(base, adapter, Rounding::None);
    AdaptedWeights adapted{std::move(merged.checkpoint)};
    adapted.checkpoint.warnings = base.warnings; // the others are about saving the sum
    for (std::size_t place = 0; place < adapter.updates.size(); ++place) {
        const std::string& name = merged.updated[place];
        const auto own = std::ranges::find(base.tensors, name, &NamedTensor::name);
        if (own != base.tensors.end() && canRunBeside(adapter.updates[place], adapter, *own->tensor)) {
            std::ranges::find(adapted.checkpoint.tensors, name, &NamedTensor::name)->tensor = own->tensor;
            adapted.unmerged[name] = adapter.updates[place];
        }
    }
    // The base's head went on reading the plain embedding while the adapter's update of it was trained.
    const bool hasOwnHead = std::ranges::any_of(
        adapted.checkpoint.tensors, [](const NamedTensor& named) { return contains(named.name, "lm_head"); });
    for (const NamedTensor& named : hasOwnHead ? std::vector<NamedTensor>() : base.tensors) {
        const bool isWords = hasWord(named.name, ".", {"embed_tokens", "wte"});
        if (isWords && std::ranges::count(merged.updated, named.name) > 0) {
            adapted.checkpoint.tensors.push_back({"lm_head.weight", named.tensor});
            break;
        }
    }
    return adapted;
}

} // namespace loupe
