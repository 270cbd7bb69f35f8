#include "core/history/save_facts.h"

#include "core/base/credentials.h"
#include "core/base/ledger.h"
#include "core/base/name_filter.h"
#include "core/checkpoint/folder.h"
#include "core/checkpoint/model_type.h"
#include "core/checkpoint/optimizer/optimizer_state.h"
#include "core/checkpoint/roles.h"
#include "core/checkpoint/state_dict.h"
#include "core/history/history_cache.h"
#include "core/history/logs/curves.h"
#include "core/history/run_files.h"
#include "core/tensor/read_values.h"

namespace loupe {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SaveFacts, layers, optimizerLayout, optimizerSteps, learningRates,
                                   loggedStep, numbers, warnings)

namespace {

/// The numbers beside the weights, and those in a dict of results or of progress.
void addOwnNumbers(const Checkpoint& checkpoint, const std::string& stateDict, SaveFacts& facts) {
    constexpr std::size_t kMostNumbers = 200;
    static const NameFilter kOfResults(
        R"((?i)^(\w*(metrics?|stats|results|scores|losses|logs)|meta|progress|train(er|ing)?_state|extra(_state)?|state)$)");
    walk(*checkpoint.root, [&](const Visit& visit) {
        const bool isWeight = visit.value.kind == Value::Kind::Tensor &&
                              containerOf(visit.path) == stateDict &&
                              roleOf({visit.path, visit.value.tensor()}) != TensorRole::Counter;
        const auto number = isWeight || contains(visit.path, ".") ? std::nullopt : scalarOf(&visit.value);
        if (number && visit.key != nullptr && facts.numbers.size() < kMostNumbers &&
            !namesCredential(visit.path) &&
            !parseInteger(visit.path.substr(containerOf(visit.path).size()))) {
            facts.numbers[visit.path] = *number;
        }
        return visit.depth == 0 || (visit.depth == 1 && kOfResults.matches(visit.path));
    });
    // fairseq
    if (const Value* history = checkpoint.root->find("optimizer_history");
        history != nullptr && !history->entries.empty()) {
        if (const auto updates = scalarOf(history->entries.back().value->find("num_updates"))) {
            facts.numbers["num_updates"] = *updates;
        }
    }
}

/// A safetensors file has only text for them.
void addNumbersInMetadata(const Value& metadata, SaveFacts& facts) {
    for (const auto* key : {"global_step", "step", "steps", "ss_steps", "epoch", "ss_epoch", "loss"}) {
        const Value* text = metadata.find(key);
        if (const auto number = text != nullptr && text->kind == Value::Kind::String ? parseReal(text->text())
                                                                                     : std::nullopt) {
            facts.numbers.emplace(key, *number);
        }
    }
}

/// Lightning's global step counts each optimizer's steps, and its logs count batches.
double lightningBatchesOf(const Value& root) {
    const Value* value = &root;
    for (const auto* key : {"loops", "fit_loop", "epoch_loop.state_dict", "_batches_that_stepped"}) {
        value = value == nullptr ? nullptr : value->find(key);
    }
    return scalarOf(value).value_or(NAN);
}

bool canBeFollowed(const StoredTensor& tensor) {
    return !tensor.holdsCodes && whyUnreadable(tensor).empty();
}

SaveFacts readFacts(const Path& save) {
    if (isFolder(save) && !hasWeights(save)) {
        throw Error(isFile(save / "__0_0.distcp") ? "it has no .metadata" : "it has no weights");
    }
    const Checkpoint checkpoint = openCheckpoint(save);
    refuseEndlessReading(checkpoint);
    refuseParts(checkpoint.tensors);
    SaveFacts facts{.warnings = checkpoint.warnings};
    const StateDict stateDict = findStateDict(checkpoint.tensors, checkpoint.root);

    std::vector<std::string> unread;
    for (const auto& [name, tensor] : stateDict.tensors) {
        if (canBeFollowed(*tensor)) {
            facts.layers.push_back(
                std::hash<std::string>()(withoutWrappers(name) + formatShape(tensor->shape)));
        } else {
            unread.push_back(name);
        }
    }
    std::ranges::sort(facts.layers);
    if (!unread.empty()) {
        facts.warnings.push_back(
            fmt::format("The values of {} cannot be read, and are not followed.", listNames(unread)));
    }
    if (!stateDict.leftOut.empty() && !stateDict.leftOut.back().empty() && !facts.layers.empty()) {
        facts.warnings.push_back(
            fmt::format("The weights in {} are not followed.", listNames(stateDict.leftOut)));
    }

    const OptimizerState optimizer = optimizerStateIn(*checkpoint.root);
    std::string layout;
    for (const OptimizerSlot& slot : optimizer.allSlots) {
        layout +=
            fmt::format("{} {} {};", slot.group, slot.statedName, slot.shape ? formatShape(*slot.shape) : "");
    }
    facts.optimizerLayout = layout.empty() ? 0 : std::hash<std::string>()(layout);
    facts.optimizerSteps = optimizer.steps();
    facts.learningRates = optimizer.learningRates;
    facts.loggedStep = lightningBatchesOf(*checkpoint.root);

    addOwnNumbers(checkpoint, stateDict.prefix, facts);
    if (checkpoint.metadata != nullptr) {
        addNumbersInMetadata(*checkpoint.metadata, facts);
    }
    return facts;
}

} // namespace

SaveFacts factsOf(const Path& save) {
    return blaming(save, [&] {
        auto facts = remembered("facts", {save}, [&] { return Json(readFacts(save)); }).get<SaveFacts>();
        if (isFolder(save) || std::ranges::count(usualWeightFiles(), save.filename().string()) > 0) {
            if (const auto step = trainerStepIn(folderOfModel(save) / "trainer_state.json")) {
                facts.numbers["global_step"] = *step;
            }
        }
        return facts;
    });
}

std::vector<NamedTensor> weightsOfSave(const Checkpoint& checkpoint) {
    std::vector<NamedTensor> weights = findStateDict(checkpoint.tensors, checkpoint.root).tensors;
    std::erase_if(weights, [](const NamedTensor& named) { return !canBeFollowed(*named.tensor); });
    return weights;
}

std::string withoutWrappers(std::string_view key) {
    static const NameFilter kWrappers(
        R"(^(module\.)+|(?<![^.])(_orig_mod\.(module\.)?|_fsdp_wrapped_module\.|_checkpoint_wrapped_module\.))");
    return contains(key, "mod") ? kWrappers.replaced(key, "") : std::string(key);
}

} // namespace loupe
