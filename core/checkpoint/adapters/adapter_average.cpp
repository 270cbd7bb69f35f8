#include "core/checkpoint/adapters/adapter_average.h"

#include "core/base/json.h"
#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/checkpoint/adapters/adapter.h"
#include "core/checkpoint/saving.h"
#include "core/tensor/derived.h"
#include "core/tensor/in_memory.h"

#include <numeric>
#include <ranges>

namespace loupe {
namespace {

Error needsBase(const std::string& cause, const Path& adapter) {
    return Error(cause, "Give their base with --base, to average the merged models.", adapter)
        .mendedBy("--base");
}

struct WeightedUpdate {
    const LowRankUpdate* update;
    double weight;
    const Path* source;
};

SharedTensor timesNumber(const SharedTensor& tensor, double factor) {
    std::vector<float> values = readReals<float>(*tensor);
    for (float& value : values) {
        value = static_cast<float>(value * factor);
    }
    return tensorOf(DType::Float32, tensor->shape, values);
}

/// Side by side along the axis of the rank. Each is read, and multiplied by its factor, when it is written.
SharedTensor joinedAlong(std::size_t axis, const std::vector<std::pair<SharedTensor, double>>& factors) {
    Shape shape = factors.front().first->shape;
    shape[axis] = 0;
    std::vector<Piece> pieces;
    for (const auto& factor : factors) {
        Box box = Box::whole(factor.first->shape);
        box.start[axis] = shape[axis];
        shape[axis] += box.size[axis];
        pieces.push_back(
            {box, [factor] { return timesNumber(factor.first, factor.second); }, factor.first->byteCount()});
    }
    return std::make_shared<StoredTensor>(assembled(DType::Float32, shape, std::move(pieces)));
}

/// With the first update's scale.
LowRankUpdate meanUpdate(const std::vector<WeightedUpdate>& all) {
    LowRankUpdate mean = *all.front().update;
    mean.scale = mean.scale == 0 ? 1 : mean.scale;
    std::vector<std::pair<SharedTensor, double>> downs;
    std::vector<std::pair<SharedTensor, double>> ups;
    for (const auto& [update, weight, source] : all) {
        if (update->magnitude || update->bias) {
            throw needsBase(update->bias ? "it has a lora_bias"
                                         : "it is DoRA, whose update depends on the base",
                            *source);
        }
        if (update->up->shape[0] != mean.up->shape[0] || update->isEmbedding != mean.isEmbedding ||
            !std::ranges::equal(update->down->shape | std::views::drop(1),
                                mean.down->shape | std::views::drop(1))) {
            throw Error(fmt::format("its module {} has another shape than the first adapter's",
                                    inQuotes(update->module)),
                        "Only adapters of one base can be averaged.", *source);
        }
        downs.emplace_back(update->down, 1);
        ups.emplace_back(update->up, weight * update->scale / mean.scale);
    }
    mean.down = joinedAlong(0, downs);
    mean.up = joinedAlong(1, ups);
    return mean;
}

std::vector<NamedTensor> meanReplacements(const std::vector<Adapter>& adapters,
                                          const std::vector<double>& weights) {
    std::map<std::string, std::vector<SharedTensor>> byName;
    for (const Adapter& adapter : adapters) {
        for (const auto& [name, tensor] : adapter.replacements) {
            byName[name].push_back(tensor);
        }
    }
    std::vector<NamedTensor> means;
    for (const auto& [name, tensors] : byName) {
        const Shape& shape = tensors.front()->shape;
        if (tensors.size() != adapters.size() ||
            std::ranges::any_of(tensors, [&](const SharedTensor& one) { return one->shape != shape; })) {
            throw needsBase(fmt::format("the adapters do not all have {} in one shape", inQuotes(name)),
                            adapters.front().path);
        }
        means.push_back(
            {name, weightedMeanOf(tensors, weights, std::make_shared<std::atomic<std::int64_t>>(0))});
    }
    return means;
}

std::set<std::string> modulesOf(const std::vector<LowRankUpdate>& updates) {
    std::set<std::string> modules;
    for (const LowRankUpdate& update : updates) {
        modules.insert(update.module);
    }
    return modules;
}

Json configFor(const Adapter& first, const std::vector<LowRankUpdate>& updates) {
    Json config = readJsonFile(first.config);
    const LowRankUpdate& usual = updates.front();
    config.update({{"r", usual.rank()},
                   {"lora_alpha", usual.scale * static_cast<double>(usual.rank())},
                   {"use_rslora", false},
                   {"rank_pattern", Json::object()},
                   {"alpha_pattern", Json::object()}});
    const bool hasOtherModules = modulesOf(updates) != modulesOf(first.updates);
    if (hasOtherModules) {
        config.update({{"target_modules", Json::array()},
                       {"exclude_modules", nullptr},
                       {"layers_to_transform", nullptr},
                       {"layers_pattern", nullptr}});
    }
    for (const LowRankUpdate& update : updates) {
        if (update.rank() != usual.rank() || update.scale != usual.scale) {
            config["rank_pattern"]["^" + update.module] = update.rank();
            config["alpha_pattern"]["^" + update.module] = update.scale * static_cast<double>(update.rank());
        }
        if (hasOtherModules) {
            config["target_modules"].push_back(update.module);
        }
    }
    return config;
}

std::vector<NamedTensor> asPeftSaves(const std::vector<LowRankUpdate>& updates,
                                     std::vector<NamedTensor> replacements) {
    std::vector<NamedTensor> tensors;
    for (const LowRankUpdate& update : updates) {
        for (const auto& [letter, factor] : {std::pair('A', update.down), std::pair('B', update.up)}) {
            tensors.push_back({update.isEmbedding ? fmt::format("{}.lora_embedding_{}", update.module, letter)
                                                  : fmt::format("{}.lora_{}.weight", update.module, letter),
                               factor});
        }
        for (NamedTensor& replacement : replacements) {
            if (replacement.name == update.module + ".weight" ||
                replacement.name == update.module + ".bias") {
                replacement.name.insert(update.module.size(), ".base_layer");
            }
        }
    }
    append(tensors, replacements);
    for (NamedTensor& named : tensors) {
        named.name.insert(0, kPeftPrefix);
    }
    return tensors;
}

/// Its config would otherwise change what another adapter means.
void refuseToReplaceConfig(const Path& config, const Path& output, const Json& content) {
    const bool isOwn = output.stem() == "adapter_model" && isFile(output);
    if (isFile(config) && !isOwn && readJsonFile(config) != content) {
        throw Error("its folder has another adapter's adapter_config.json",
                    "Write the average to a folder of its own, as mean/adapter_model.safetensors.", output);
    }
}

} // namespace

Written averageAdapters(const std::vector<Checkpoint>& checkpoints, const std::vector<double>& weights,
                        const Path& output, const Progress& progress) {
    std::vector<Adapter> adapters;
    std::ranges::transform(checkpoints, std::back_inserter(adapters), readAdapter);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    const Path configFile = output.parent_path() / "adapter_config.json";
    Written written;
    std::map<std::string, std::vector<WeightedUpdate>> byModule;
    for (std::size_t place = 0; place < adapters.size(); ++place) {
        const Adapter& adapter = adapters[place];
        refuseToOverwrite(adapter.files, {output, configFile});
        for (const LowRankUpdate& update : adapter.updates) {
            if (weights[place] != 0) {
                byModule[update.module].push_back({&update, weights[place] / total, &adapter.path});
            }
        }
        if (adapter.baseName != adapters.front().baseName) {
            written.warnings.push_back(fmt::format("The adapters name different bases: {} and {}.",
                                                   inQuotes(adapters.front().baseName),
                                                   inQuotes(adapter.baseName)));
        }
    }
    std::vector<LowRankUpdate> updates;
    for (const auto& [module, all] : byModule) {
        updates.push_back(meanUpdate(all));
    }
    const Json config = configFor(adapters.front(), updates);
    refuseToReplaceConfig(configFile, output, config);
    OutputFile configOutput(configFile);
    configOutput.write(config.dump(2) + '\n');
    ValueArena arena;
    CarriedSettings settings;
    settings.addMetadataOf(checkpoints.front());
    saveTree(dictOf(asPeftSaves(updates, meanReplacements(adapters, weights)), arena), settings, checkpoints,
             output, progress, written);
    configOutput.commit();
    written.warnings.push_back(fmt::format(
        "The mean update has rank {}. Keep it with the adapter_config.json that was written beside it{}.",
        updates.front().rank(),
        output.stem() == "adapter_model" ? "" : ", and name it adapter_model for PEFT"));
    return written;
}

} // namespace loupe
