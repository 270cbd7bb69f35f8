#include "core/base/text.h"
#include "core/checkpoint/adapters/adapter.h"
#include "core/checkpoint/adapters/adapter_average.h"
#include "core/checkpoint/name_matching.h"
#include "core/checkpoint/saving.h"
#include "core/checkpoint/settings.h"
#include "core/tensor/copy_tree.h"
#include "core/tensor/derived.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <unordered_map>

namespace loupe {
namespace {

void refuseBadWeights(const std::vector<double>& weights, std::size_t count) {
    if (weights.size() != count) {
        throw Error(
            fmt::format(
                "there {} for {}",
                formatCount(std::ssize(weights), "weight").insert(0, weights.size() == 1 ? "is " : "are "),
                formatCount(static_cast<std::int64_t>(count), "checkpoint")),
            "Give one for each.");
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    if (!std::isfinite(total) || total <= 0) {
        throw Error("the weights do not add up to a positive number",
                    "They are divided by their sum, so 1,3 and 0.25,0.75 are the same.");
    }
}

/// Adds each of `other`'s tensors to the list for the first model's tensor of that name.
void addPartners(const std::vector<NamedTensor>& first, const std::vector<NamedTensor>& other,
                 std::vector<std::vector<SharedTensor>>& lists) {
    const auto* advice = "Only checkpoints of one architecture can be averaged. Compare them with diff.";
    const NameMatching matching = matchNames(first, other);
    if (!matching.onlyInA.empty()) {
        throw Error(fmt::format("it lacks {}, which the first checkpoint has",
                                inQuotes(first[matching.onlyInA.front()].name)),
                    advice);
    }
    if (!matching.onlyInB.empty()) {
        throw Error(fmt::format("it has {}, which the first checkpoint lacks",
                                inQuotes(other[matching.onlyInB.front()].name)),
                    advice);
    }
    for (const auto& [inFirst, inOther] : matching.pairs) {
        const auto& [name, tensor] = other[inOther];
        if (tensor->shape != first[inFirst].tensor->shape) {
            throw Error(fmt::format("{} has the shape {}, and {} in the first checkpoint", inQuotes(name),
                                    formatShape(tensor->shape), formatShape(first[inFirst].tensor->shape)),
                        advice);
        }
        lists[inFirst].push_back(tensor);
    }
}

/// Throws where a mean of the stored numbers would not be the mean of what they stand for.
SharedTensor meanOf(const std::string& name, const std::vector<SharedTensor>& tensors,
                    const std::vector<double>& weights,
                    const std::shared_ptr<std::atomic<std::int64_t>>& nans) {
    for (const SharedTensor& tensor : tensors) {
        if (tensor->holdsCodes || contains(name, "_packed_params")) {
            throw Error(fmt::format("{} holds quantised codes ({}), whose mean is not the mean weight",
                                    inQuotes(name), tensor->holdsCodes ? tensor->quantisation : "torch.ao"),
                        "Average the checkpoints from before they were quantised.");
        }
    }
    const TensorRole role = roleOf({name, tensors.front()});
    if (role == TensorRole::AdapterFactor) {
        return commonValuesOf(
            tensors,
            Error(fmt::format("{} is a factor of an adapter such as LoRA, and the product of mean factors is "
                              "not the mean update",
                              inQuotes(name)),
                  "Save each adapter alone with save_pretrained, and average those."));
    }
    if (role == TensorRole::Table) {
        return commonValuesOf(
            tensors,
            Error(fmt::format(
                      "{} holds indices or a mask that differ between the checkpoints, and have no mean",
                      inQuotes(name)),
                  "Leave it out of each with convert --select, or average checkpoints that share it."));
    }
    return weightedMeanOf(tensors, weights, nans);
}

/// Rows of two heads that stand for different classes have no mean.
void refuseOtherClasses(const Checkpoint& first, const Checkpoint& other) {
    std::vector<std::string> unreadConfigs;
    const auto otherClasses = [](const std::string& difference) {
        return Error("its classes are not the first checkpoint's: " + difference,
                     "Average models that number their classes alike.");
    };
    std::string onlyHere;
    std::string onlyThere;
    for (const SettingChange& change : changedSettings(first, other, unreadConfigs)) {
        if (!hasWord(change.name, "/", {"id2label", "class_to_idx", "idx_to_class", "label_names"})) {
            continue;
        }
        if (change.a && change.b) {
            throw otherClasses(fmt::format("{} is {} here and {} there", inQuotes(change.name),
                                           inQuotes(*change.b), inQuotes(*change.a)));
        }
        (change.b ? onlyHere : onlyThere) = change.name;
    }
    if (!onlyHere.empty() && !onlyThere.empty()) {
        throw otherClasses(
            fmt::format("it has {}, and the first has {}", inQuotes(onlyHere), inQuotes(onlyThere)));
    }
}

/// With warnings that the earlier checkpoints have not given.
StateDict partnerOf(const StateDict& model, const Checkpoint& other, std::vector<std::string>& warnings) {
    std::vector<std::string> own;
    StateDict partner = requireStateDict(other, other.tensors, own);
    if (!mayBeOneNetwork(model.prefix, partner.prefix)) {
        throw Error(
            fmt::format("its weights are under {}, and the first checkpoint's under {}",
                        inQuotes(partner.prefix), inQuotes(model.prefix)),
            "If they are one network, take it out of each with convert --weights-only, and average those.");
    }
    if (partner.leftOut != model.leftOut) {
        for (const std::string& warning : own) {
            warnings.push_back(fmt::format("{}: {}", other.path.filename().string(), warning));
        }
    }
    return partner;
}

CarriedSettings sharedSettings(const std::vector<Checkpoint>& checkpoints) {
    std::optional<CarriedSettings> shared;
    for (const Checkpoint& checkpoint : checkpoints) {
        ValueArena arena;
        CarriedSettings own;
        own.addMetadataOf(checkpoint);
        own.addTree(plainTreeOf(checkpoint, arena), CarriedSettings::Scope::Model);
        if (shared) {
            shared->keepSharedWith(own);
        } else {
            shared = std::move(own);
        }
    }
    return shared.value();
}

} // namespace

Written averageCheckpoints(const std::vector<Checkpoint>& checkpoints, std::vector<double> weights,
                           const Path& output, const Progress& progress) {
    if (weights.empty()) {
        weights.assign(checkpoints.size(), 1);
    }
    refuseBadWeights(weights, checkpoints.size());
    if (std::ranges::all_of(checkpoints, isAdapter)) {
        for (const Checkpoint& other : checkpoints) {
            blaming(other.path, [&] { refuseOtherClasses(checkpoints.front(), other); });
        }
        return averageAdapters(checkpoints, weights, output, progress);
    }
    Written written;
    const Checkpoint& first = checkpoints.front();
    const StateDict model = requireStateDict(first, first.tensors, written.warnings);
    std::vector<std::vector<SharedTensor>> lists(model.tensors.size());
    for (const Checkpoint& checkpoint : checkpoints) {
        blaming(checkpoint.path, [&] {
            addPartners(model.tensors, partnerOf(model, checkpoint, written.warnings).tensors, lists);
            if (&checkpoint != &first) {
                refuseOtherClasses(first, checkpoint);
            }
        });
    }
    std::int64_t expanded = 0;
    const auto nans = std::make_shared<std::atomic<std::int64_t>>(0);
    std::unordered_map<std::string, SharedTensor> means;
    for (std::size_t index = 0; const auto& [name, tensor] : model.tensors) {
        expanded += !tensor->storedType.empty() || !tensor->parts().empty() ? 1 : 0;
        means[name] = tensor->isPlaceholder() ? tensor : blaming(first.path, [&, &key = name] {
            return meanOf(key, lists[index], weights, nans);
        });
        ++index;
    }
    ValueArena arena;
    Ledger ledger = ledgerOfWeights(first.tensors, model);
    const CopyRules rules{.tensor =
                              [&](const NamedTensor& named) {
                                  ledger.use(model.prefix + named.name);
                                  return means[named.name];
                              },
                          .savedOnly = true};
    saveTree(plainCopy(model.whole != nullptr ? *model.whole : dictOf(model.tensors, arena), arena, rules),
             sharedSettings(checkpoints), checkpoints, output, progress, written);
    warnOfUnwritten(ledger, written.warnings);
    if (expanded > 0) {
        written.warnings.push_back(fmt::format("The mean of {} is stored dense and dequantized.",
                                               formatCount(expanded, "sparse or quantized tensor")));
    }
    if (*nans > 0) {
        written.warnings.push_back(
            fmt::format("The average has {}. Find the file that brought them with inspect --check.",
                        formatCount(*nans, "NaN")));
    }
    return written;
}

} // namespace loupe
