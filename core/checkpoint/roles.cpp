#include "core/checkpoint/roles.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace loupe {
namespace {

/// A word in a container's name is weak evidence: "opt_encoder" is a network, and so is OPT.
bool isInTrainingContainer(std::string_view name) {
    const std::string_view container = containerOf(name);
    const bool isNamedSo =
        hasWord(container, "/_", {"optimizer", "optimizers", "optim", "scheduler", "schedulers", "rng"});
    if (!isNamedSo && !hasWord(container, "/_", {"opt", "opts"})) {
        return false;
    }
    static const NameFilter kLaidOutSo(
        R"((?i)opt\w*/(.*/)?(\w*state|param_groups)/|(^|/)(optimizers?|\w*(opt|optim|optimizer|rng)_states?|optimizer_state_dict)/)");
    const std::string_view key = lastKeyOf(name);
    const bool isOfLayer = key == "weight" || key == "bias" || key.starts_with("running_");
    return kLaidOutSo.matches(container) || (isNamedSo && !isOfLayer);
}

/// TensorFlow names a variable by the shortest path to it, which under Keras 3 leads through the optimizer.
bool isWeightUnderOptimizer(std::string_view name) {
    return contains(name, "/_trainable_variables/");
}

bool isBookkeeping(const NamedTensor& named) {
    const std::string_view key = lastKeyOf(named.name);
    if (key == "min_val" || key == "max_val") {
        return true;
    }
    return named.tensor->elementCount() == 1 &&
           (hasWord(containerOf(named.name), "/",
                    {"callbacks", "loops", "hyper_parameters", "stateful_callbacks"}) ||
            hasWord(named.name, "/._", {"best", "lowest", "kth"}) || key == "min_value" ||
            key == "max_value");
}

} // namespace

bool hasWord(std::string_view path, std::string_view separators,
             std::initializer_list<std::string_view> words) {
    const std::string lower = lowerCase(path);
    return std::ranges::any_of(split(lower, separators),
                               [&](std::string_view word) { return std::ranges::count(words, word) > 0; });
}

std::string_view containerOf(std::string_view name) {
    return name.substr(0, name.rfind('/') + 1);
}

bool isSecondCopy(std::string_view path) {
    return !isWeightUnderOptimizer(path) &&
           hasWord(path, "./_-", {"ema", "swa", "teacher", "optimizer", "momentum"});
}

bool isTrainingState(std::string_view name) {
    const std::string_view key = lastKeyOf(name);
    static const NameFilter kOfOptimizerAlone(R"(^state/\d+/)");
    // TensorFlow 1's slots, and Keras's generators.
    static const NameFilter kOfTensorFlow(
        R"((/(Adam|Momentum|RMSProp|Adagrad)|^beta[12]_power)(_\d+)?$|seed_generator)");
    if (isWeightUnderOptimizer(name)) {
        return false;
    }
    return isInTrainingContainer(name) || (name.starts_with("state/") && kOfOptimizerAlone.matches(name)) ||
           kOfTensorFlow.matches(name) ||
           hasWord(name.substr(0, name.find('.')), "/",
                   {"optimizer", "rng_state", "torch_rng_state", "cuda_rng_state"}) ||
           key == "exp_avg" || key == "exp_avg_sq" || key == "max_exp_avg_sq" || key == "momentum_buffer" ||
           (key == "step" && contains(name, "state/"));
}

TensorRole roleOf(const NamedTensor& named) {
    using enum TensorRole;
    const std::string_view key = lastKeyOf(named.name);
    const DTypeKind kind = traits(named.tensor->dtype).kind;
    const bool isSingle = named.tensor->elementCount() == 1;
    // A SavedModel only numbers its variables, among them the seeds of its dropout layers.
    const bool isSeed =
        kind == DTypeKind::Integer && named.tensor->shape == Shape{2} && named.name.starts_with("variables/");
    if (isSeed || isTrainingState(named.name)) {
        return TrainingState;
    }
    if (named.tensor->holdsCodes) {
        return Codes;
    }
    if (kind == DTypeKind::Integer || kind == DTypeKind::Bool) {
        return isSingle && kind == DTypeKind::Integer && !key.ends_with("zero_point") ? Counter : Table;
    }
    if (key == "mask" || key.ends_with("_mask")) {
        return Table;
    }
    if (isBookkeeping(named)) {
        return Bookkeeping;
    }
    if (isSingle && hasWord(key, "_",
                            {"step", "steps", "epoch", "iter", "iteration", "updates", "tracked", "loss",
                             "acc", "accuracy", "ops"})) {
        return Counter;
    }
    if (key.starts_with("running_") || key.starts_with("moving_") || key == "_mean" || key == "_variance" ||
        contains(named.name, "batch_stats/")) {
        return RunningStatistic;
    }
    static const NameFilter kFactor(
        R"((?i)(lora[_.](embedding_)?(a|b|e|up|down|mid)|lora_linear_layer\.(up|down)|hada_[wt]\d\w*|lokr_w\d\w*|(vera|randlora)_(lambda|gamma)\w*|vblora_\w+)($|[./]))");
    return kFactor.matches(named.name) ? AdapterFactor : Weight;
}

std::string_view nameOf(TensorRole role) {
    constexpr std::array kNames{"weight", "adapter-factor", "codes",          "running-statistic",
                                "table",  "counter",        "training-state", "bookkeeping"};
    return kNames.at(static_cast<std::size_t>(role));
}

} // namespace loupe
