#include "core/history/steps.h"

#include "core/base/lists.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/roles.h"

#include <set>

namespace loupe {
namespace {

using MaybeStep = std::optional<std::int64_t>;

constexpr std::array kStepKeys{"global_step", "global_steps",    "num_updates",  "iteration", "iter",
                               "iter_num",    "n_iter",          "step",         "steps",     "train_step",
                               "train_steps", "completed_steps", "current_step", "ss_steps",  "updates"};
constexpr std::array kEpochKeys{"epoch", "current_epoch", "last_epoch", "ss_epoch", "epochs"};

struct NumberInName {
    std::string word; ///< the letters before it
    std::int64_t value;
};

std::vector<NumberInName> numbersIn(const std::string& name) {
    static const NameFilter kScore(R"((?<![\d.])\d+\.\d+(e-?\d+)?|\.(h5|hdf5|t7)$|-v\d+(?=\.ckpt))");
    const std::string text = lowerCase(kScore.replaced(name, ""));
    std::vector<NumberInName> numbers;
    constexpr const char* kDigits = "0123456789";
    for (std::size_t end = 0, start = text.find_first_of(kDigits); start != std::string::npos;
         start = text.find_first_of(kDigits, end)) {
        std::string word = text.substr(end, start - end);
        word.erase(word.find_last_not_of("-_=. ") + 1);
        end = std::min(text.find_first_not_of(kDigits, start), text.size());
        if (const auto value = parseInteger(std::string_view(text).substr(start, end - start))) {
            numbers.push_back({word.substr(word.find_last_of("-_=. ") + 1), *value});
        }
    }
    return numbers;
}

std::vector<NumberInName> numbersOfSave(const Path& save) {
    std::vector<NumberInName> numbers = numbersIn(save.filename());
    return numbers.empty() && !isFolder(save) ? numbersIn(save.parent_path().filename()) : numbers;
}

template <class Read>
Steps stepsBy(const std::vector<RunCheckpoint>& checkpoints, std::string unit, std::string key,
              const Read& read) {
    Steps steps{{}, std::move(unit), std::move(key)};
    for (const RunCheckpoint& checkpoint : checkpoints) {
        steps.ofEach.push_back(read(checkpoint));
    }
    return steps;
}

/// One candidate for each of the keys that some checkpoint has.
void addStated(const std::vector<RunCheckpoint>& checkpoints, std::span<const char* const> keys,
               const char* unit, std::vector<Steps>& candidates) {
    std::set<std::string> paths;
    for (const RunCheckpoint& checkpoint : checkpoints) {
        for (const auto& [path, number] : checkpoint.facts.numbers) {
            paths.insert(path);
        }
    }
    for (const std::string_view key : keys) {
        for (const std::string& path : paths) {
            if (lowerCase(path.substr(path.rfind('/') + 1)) != key) {
                continue;
            }
            candidates.push_back(stepsBy(checkpoints, unit, path, [&](const RunCheckpoint& checkpoint) {
                constexpr double kLargest = 1e15;
                const auto found = checkpoint.facts.numbers.find(path);
                const bool isCount = found != checkpoint.facts.numbers.end() &&
                                     std::abs(found->second) < kLargest &&
                                     found->second == std::floor(found->second);
                return isCount ? MaybeStep(static_cast<std::int64_t>(found->second)) : std::nullopt;
            }));
        }
    }
}

/// A number with no word before it counts only in the names of the series, and the name of the run's own
/// folder does not count at all: "resnet18_best.pt" and "gpt2-tuned/" tell no step.
std::vector<Steps> stepsInNames(const std::vector<RunCheckpoint>& checkpoints, const std::string& pattern) {
    std::map<Path, int> countIn;
    for (const RunCheckpoint& checkpoint : checkpoints) {
        ++countIn[checkpoint.path.parent_path()];
    }
    const auto numbersOf = [&](const Path& save) {
        if (countIn.contains(save)) {
            return std::vector<NumberInName>();
        }
        return countIn.at(save.parent_path()) == 1 ? numbersOfSave(save) : numbersIn(save.filename());
    };
    const auto after = [&](std::string_view words) {
        return [&, words](const RunCheckpoint& checkpoint) -> MaybeStep {
            for (const auto& [word, value] : numbersOf(checkpoint.path)) {
                if (!word.empty() && isOneOf(word, words)) {
                    return value;
                }
            }
            return std::nullopt;
        };
    };
    const auto atEnd = [&](bool isLast) {
        return [&, isLast](const RunCheckpoint& checkpoint) -> MaybeStep {
            const auto numbers = numbersOf(checkpoint.path);
            if (numbers.empty() || namePatternOf(checkpoint.path) != pattern) {
                return std::nullopt;
            }
            return (isLast ? numbers.back() : numbers.front()).value;
        };
    };
    const char* unit = std::ranges::any_of(checkpoints, isOfKeras, &RunCheckpoint::path) ? "epoch" : "step";
    return {stepsBy(checkpoints, "step", "", after("step steps iter iteration it updates")),
            stepsBy(checkpoints, "epoch", "", after("epoch ep e")),
            stepsBy(checkpoints, unit, "", atEnd(true)), stepsBy(checkpoints, unit, "", atEnd(false))};
}

/// A step that starts again with each epoch falls where the epoch rises.
bool fallsAsEpochsRise(const Steps& steps, const Steps& epochs) {
    std::vector<std::pair<std::int64_t, std::int64_t>> pairs;
    for (std::size_t place = 0; place < steps.ofEach.size(); ++place) {
        const MaybeStep step = steps.ofEach[place];
        if (const MaybeStep epoch = epochs.ofEach[place]; epoch && step) {
            pairs.emplace_back(*epoch, *step);
        }
    }
    std::ranges::sort(pairs);
    return !std::ranges::is_sorted(pairs, {}, [](const auto& pair) { return pair.second; });
}

/// A damaged or unfinished checkpoint has only its name. That serves where the others' names follow their
/// steps by a fixed rule.
void fillFromNames(Steps& steps, const Steps& named, const std::vector<bool>& isOfSeries) {
    std::map<std::int64_t, std::int64_t> known;
    for (std::size_t place = 0; place < steps.ofEach.size(); ++place) {
        const MaybeStep step = steps.ofEach[place];
        if (const MaybeStep number = named.ofEach[place]; isOfSeries[place] && number && step) {
            known[*number] = *step;
        }
    }
    if (known.empty()) {
        return;
    }
    const auto [firstNumber, firstStep] = *known.begin();
    const auto [lastNumber, lastStep] = *known.rbegin();
    const double slope = known.size() == 1 ? 1
                                           : static_cast<double>(lastStep - firstStep) /
                                                 static_cast<double>(lastNumber - firstNumber);
    const auto stepAt = [&](std::int64_t number) {
        return firstStep + std::llround(slope * static_cast<double>(number - firstNumber));
    };
    const bool isRule =
        known.size() == 1
            ? std::abs(firstStep - firstNumber) <= 1
            : std::ranges::all_of(known, [&](const auto& pair) { return stepAt(pair.first) == pair.second; });
    for (std::size_t place = 0; isRule && place < steps.ofEach.size(); ++place) {
        if (const MaybeStep number = named.ofEach[place];
            isOfSeries[place] && number && !steps.ofEach[place]) {
            steps.ofEach[place] = stepAt(*number);
        }
    }
}

} // namespace

std::optional<Steps> stepsOf(const std::vector<RunCheckpoint>& checkpoints) {
    std::vector<Steps> epochs;
    addStated(checkpoints, kEpochKeys, "epoch", epochs);
    std::vector<Steps> candidates;
    addStated(checkpoints, kStepKeys, "step", candidates);
    std::erase_if(candidates, [&](const Steps& steps) {
        return !epochs.empty() && fallsAsEpochsRise(steps, epochs.front());
    });
    append(candidates, epochs);

    const std::string pattern = commonestPattern(checkpoints);
    const std::vector<Steps> named = stepsInNames(checkpoints, pattern);
    std::vector<bool> isOfSeries;
    for (const RunCheckpoint& checkpoint : checkpoints) {
        isOfSeries.push_back(namePatternOf(checkpoint.path) == pattern);
    }
    for (Steps& steps : candidates) {
        for (const Steps& numbers : named) {
            fillFromNames(steps, numbers, isOfSeries);
        }
    }
    append(candidates, named);

    // The numbers in other names, such as "best_top5", count for nothing.
    const bool hasSeries = std::ranges::count(isOfSeries, true) >= 2;
    const auto distinctIn = [&](const Steps& steps) {
        std::set<std::int64_t> distinct;
        for (std::size_t place = 0; place < checkpoints.size(); ++place) {
            if (const MaybeStep step = steps.ofEach[place];
                step && checkpoints[place].fault.empty() && (isOfSeries[place] || !hasSeries)) {
                distinct.insert(*step);
            }
        }
        return distinct.size();
    };
    Steps best = *std::ranges::max_element(candidates, {}, distinctIn);
    const auto readable =
        std::ranges::count_if(checkpoints, [](const RunCheckpoint& one) { return one.fault.empty(); });
    if (distinctIn(best) == 0 || (distinctIn(best) == 1 && readable > 1 && best.key.empty() &&
                                  std::ranges::count(best.ofEach, MaybeStep()) == 0)) {
        return std::nullopt;
    }
    return best;
}

std::vector<std::int64_t> numbersInName(const Path& save) {
    std::vector<std::int64_t> numbers;
    for (const NumberInName& number : numbersOfSave(save)) {
        numbers.push_back(number.value);
    }
    return numbers;
}

bool isOfKeras(const Path& save) {
    return isOneOf(save.extension().string(), ".keras .h5 .hdf5");
}

std::string namePatternOf(const Path& save) {
    static const NameFilter kNumber(R"(\d+(\.\d+)?(e-?\d+)?|\b(nan|inf)\b)");
    return kNumber.replaced(save.filename().string(), "#");
}

std::string commonestPattern(const std::vector<RunCheckpoint>& checkpoints) {
    std::map<std::string, int> counts;
    for (const RunCheckpoint& checkpoint : checkpoints) {
        ++counts[namePatternOf(checkpoint.path)];
    }
    const auto commonest = std::ranges::max_element(counts, {}, [](const auto& counted) {
        static const NameFilter kCounting(R"((?i)(checkpoint|ckpt|step|epoch|iter)\W?_?#)");
        return std::tuple(!isSecondCopy(counted.first), counted.second, kCounting.matches(counted.first),
                          contains(counted.first, "#"));
    });
    return commonest == counts.end() ? "" : commonest->first;
}

} // namespace loupe
