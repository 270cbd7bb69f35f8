#include "core/history/findings.h"

#include <numeric>
#include <set>

namespace loupe {
namespace {

using Findings = std::vector<RunFinding>;

bool isTrained(const TensorCourse& course) {
    return course.role == TensorRole::Weight || course.role == TensorRole::AdapterFactor;
}

/// The places of the checkpoints that could be read.
std::vector<std::size_t> readablePlaces(const History& history) {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < history.lineup.checkpoints.size(); ++place) {
        if (history.lineup.checkpoints[place].fault.empty()) {
            places.push_back(place);
        }
    }
    return places;
}

/// Empty if nothing is wrong. Masks and observers hold infinities from the start, and by design.
std::string brokenValuesIn(const TensorCourse& course, std::size_t place, std::size_t firstPlace) {
    static const NameFilter kOfLayer("(weight|running_mean|running_var)$");
    const TensorFigures& figures = course.figures[place];
    if (course.role == TensorRole::Bookkeeping || course.role == TensorRole::Counter) {
        return "";
    }
    if (figures.hasNan) {
        return "NaN";
    }
    if (figures.hasInfinity && course.role != TensorRole::Table &&
        (!course.figures[firstPlace].hasInfinity || kOfLayer.matches(course.name))) {
        return "Infinity";
    }
    return figures.hasBrokenOptimizer ? "NaN or infinity in the optimizer's state" : "";
}

/// Only where it begins: from there it spreads to every layer.
void findNan(const History& history, Findings& findings) {
    const auto& checkpoints = history.lineup.checkpoints;
    const std::vector<std::size_t> places = readablePlaces(history);
    const RunCheckpoint* lastSound = nullptr;
    bool wasBroken = false;
    for (const std::size_t place : places) {
        bool isBroken = false;
        for (const TensorCourse& course : history.tensors) {
            const std::string what = brokenValuesIn(course, place, places.front());
            isBroken |= !what.empty();
            if (what.empty() || wasBroken) {
                continue;
            }
            const std::string message =
                lastSound == nullptr
                    ? what + " is there from the first checkpoint on."
                    : fmt::format("{} first appears here. The last checkpoint without it is {}, at {} {}.",
                                  what, inQuotes(lastSound->path.filename().string()), history.lineup.unit,
                                  formatCount(lastSound->step));
            findings.push_back({"nan", true, checkpoints[place].step, course.name, message});
        }
        wasBroken = isBroken;
        lastSound = isBroken ? lastSound : &checkpoints[place];
    }
}

/// With mixed precision a loss may overflow once and recover, and a gradient's norm often does.
void findLoggedNan(const History& history, Findings& findings) {
    static const NameFilter kLoss("(?i)loss(?!.?scale)");
    static const NameFilter kBest("(?i)best|lowest|(^|[^a-z])min(imum)?([^a-z]|loss|$)");
    for (const auto& [name, curve] : *history.curves) {
        const auto first =
            std::ranges::find_if_not(curve.values, [](double value) { return std::isfinite(value); });
        if (first == curve.values.end() || !kLoss.matches(name) || kBest.matches(name)) {
            continue;
        }
        const bool stays = !std::isfinite(curve.values.back());
        findings.push_back(
            {"nan-logged", stays, std::llround(curve.steps[first - curve.values.begin()]), "",
             fmt::format("{} is first logged as {} here, and {}.", inQuotes(name),
                         std::isnan(*first) ? "NaN" : "infinite", stays ? "ends so" : "recovers")});
    }
}

/// Only the training loss: its terms and the metrics may well begin near zero.
void findExplodedLoss(const History& history, Findings& findings) {
    static const NameFilter kTrainingLoss("(?i)^(train(ing)?[_/ ]?)?loss([_/](train|step|epoch))?$");
    constexpr std::size_t kFewestPointsBefore = 5;
    constexpr double kLeastFactor = 10;
    for (const auto& [name, curve] : *history.curves) {
        if (!kTrainingLoss.matches(name)) {
            continue;
        }
        double highest = 0;
        for (std::size_t point = 0; point < curve.values.size(); ++point) {
            const double value = curve.values[point];
            if (point >= kFewestPointsBefore && std::isfinite(value) && curve.values[point - 1] > 0 &&
                value > kLeastFactor * highest) {
                findings.push_back({"loss-exploded", false, std::llround(curve.steps[point]), "",
                                    fmt::format("{} goes from {} to {} here, and had never been above {}.",
                                                inQuotes(name), formatNumber(curve.values[point - 1]),
                                                formatNumber(value), formatNumber(highest))});
                break;
            }
            highest = std::fmax(highest, std::abs(value));
        }
    }
}

bool neverMoved(const TensorCourse& course) {
    const auto isStill = [](const TensorFigures& figures) { return figures.distance == 0; };
    return std::ranges::any_of(course.figures, isStill) &&
           std::ranges::none_of(course.figures, [](const TensorFigures& figures) {
               return figures.distance > 0 || figures.hasNan || figures.hasInfinity;
           });
}

std::string whyFrozen(const TensorCourse& course) {
    const auto has = [&](const auto& isSo) {
        return std::ranges::any_of(course.figures, isSo, &TensorFigures::gradientRms);
    };
    if (has([](double size) { return size > 0; })) {
        return course.type == "float32"
                   ? "Never moved, although there are gradients. Is the learning rate zero?"
                   : fmt::format(
                         "Never moved, although there are gradients: steps this small are lost in {}.",
                         course.type);
    }
    return has([](double size) { return size == 0; })
               ? "Never moved: the gradients are zero."
               : "Never moved between the first checkpoint and the last: frozen, unused, or not given to the "
                 "optimizer.";
}

/// A file does not say which of its tensors are buffers, so only a layer's weights and biases count, and
/// whatever has gradients. The base under an adapter is meant to stand still.
void findFrozen(const History& history, Findings& findings) {
    static const NameFilter kOfLayer(R"((^|[._/])(weight|bias|kernel)(_\w+)?$|lora_)");
    static const NameFilter kFixed(
        R"((?i)(^|[._/])(loss|criterion|loss_fn|loss_fct)[./]|(pos|class)_weight|masked_bias|(^|\.)dfl\.|embed_positions)");
    const bool hasAdapter =
        std::ranges::count(history.tensors, TensorRole::AdapterFactor, &TensorCourse::role) > 0;
    std::set<std::string> moved;
    for (const TensorCourse& course : history.tensors) {
        if (!neverMoved(course)) {
            moved.insert(course.name);
        }
    }
    for (const TensorCourse& course : history.tensors) {
        const std::string& name = course.name;
        const bool isOptimized = std::ranges::any_of(
            course.figures, [](const TensorFigures& figures) { return !std::isnan(figures.gradientRms); });
        const bool isLayer = kOfLayer.matches(name) && !kFixed.matches(name) &&
                             (!hasAdapter || course.role == TensorRole::AdapterFactor);
        // A bias before a norm or a softmax has no gradient, and GPT-2 calls its mask a bias.
        const bool isIdleBias =
            name.ends_with("bias") &&
            (course.shape.size() > 1 || moved.contains(name.substr(0, name.size() - 4) + "weight"));
        if (isTrained(course) && !moved.contains(name) && (isLayer || isOptimized) && !isIdleBias &&
            elementCount(course.shape) > 0) {
            findings.push_back(
                {"frozen", false, history.lineup.checkpoints.back().step, name, whyFrozen(course)});
        }
    }
}

/// The span between two checkpoints that could be read.
struct Interval {
    std::size_t place; ///< of its end
    double length;
    std::vector<double> learningRates; ///< the mean of each group's, at its two ends
};

Interval intervalBetween(const RunCheckpoint& from, const RunCheckpoint& to, std::size_t place) {
    Interval interval{place, static_cast<double>(to.step - from.step), {}};
    std::ranges::transform(from.facts.learningRates, to.facts.learningRates,
                           std::back_inserter(interval.learningRates),
                           [](double a, double b) { return std::midpoint(a, b); });
    return interval;
}

/// The most that one of the last three intervals would have moved it, had it been as long as this one and
/// had it had this learning rate. Weights drift in proportion to time at most, and by its root at least.
double expectedDistance(const TensorCourse& course, std::span<const Interval> earlier, const Interval& now) {
    double most = 0;
    for (const Interval& other : earlier.last(std::min<std::size_t>(earlier.size(), 3))) {
        const double longer = now.length / other.length;
        double faster = 1;
        for (std::size_t group = 0; group < std::min(now.learningRates.size(), other.learningRates.size());
             ++group) {
            faster = std::fmax(faster, now.learningRates[group] / other.learningRates[group]);
        }
        most = std::fmax(most,
                         course.figures[other.place].distance * std::max(longer, std::sqrt(longer)) * faster);
    }
    return most;
}

/// Empty unless a group's has more than doubled.
std::string riseOfLearningRate(const RunCheckpoint& from, const RunCheckpoint& to) {
    const std::vector<double>& before = from.facts.learningRates;
    const std::vector<double>& after = to.facts.learningRates;
    std::string rises;
    for (std::size_t group = 0; group < std::min(before.size(), after.size()); ++group) {
        if (after[group] > 2 * before[group]) {
            rises += fmt::format("{} from {} to {}{}", rises.empty() ? "" : ", and",
                                 formatNumber(before[group]), formatNumber(after[group]),
                                 after.size() > 1 ? fmt::format(" in group {}", group) : "");
        }
    }
    return rises.empty() ? "" : " That already allows for the learning rate, which rose" + rises + ".";
}

void findJumps(const History& history, Findings& findings) {
    constexpr double kLeastChange = 0.01;
    constexpr std::int64_t kLeastElements = 16;
    const auto& checkpoints = history.lineup.checkpoints;
    const std::vector<std::size_t> places = readablePlaces(history);
    std::vector<Interval> intervals;
    for (std::size_t at = 1; at < places.size(); ++at) {
        const RunCheckpoint& from = checkpoints[places[at - 1]];
        const RunCheckpoint& to = checkpoints[places[at]];
        const Interval now = intervalBetween(from, to, places[at]);
        std::multimap<double, RunFinding, std::greater<>> byChange;
        for (const TensorCourse& course : history.tensors) {
            const TensorFigures& figures = course.figures[now.place];
            const double expected = expectedDistance(course, intervals, now);
            const double leastFactor = course.shape.size() > 1 ? 5 : 20; // a bias's pace is uneven
            if (isTrained(course) && elementCount(course.shape) >= kLeastElements && expected > 0 &&
                figures.distance > leastFactor * expected && figures.change > kLeastChange) {
                byChange.emplace(
                    figures.change,
                    RunFinding{
                        "jump", false, to.step, course.name,
                        fmt::format("Moved {} times as far since {} {} as at its earlier pace.{}",
                                    formatCount(std::llround(std::min(figures.distance / expected, 1e18))),
                                    history.lineup.unit, formatCount(from.step),
                                    riseOfLearningRate(from, to))});
            }
        }
        for (const auto& [change, finding] : byChange) {
            findings.push_back(finding);
        }
        intervals.push_back(now);
    }
}

/// How far the optimizer usually counts in one of the run's steps or epochs; NaN if too few intervals tell.
double usualPaceOf(const std::vector<RunCheckpoint>& checkpoints) {
    std::vector<double> paces;
    for (std::size_t place = 1; place < checkpoints.size(); ++place) {
        const double counted =
            checkpoints[place].facts.optimizerSteps - checkpoints[place - 1].facts.optimizerSteps;
        if (counted > 0) {
            paces.push_back(counted /
                            static_cast<double>(checkpoints[place].step - checkpoints[place - 1].step));
        }
    }
    std::ranges::sort(paces);
    return paces.size() < 3 ? NAN : paces[paces.size() / 2];
}

void findResets(const History& history, Findings& findings) {
    const double usualPace = usualPaceOf(history.lineup.checkpoints);
    const RunCheckpoint* before = nullptr;
    for (const RunCheckpoint& checkpoint : history.lineup.checkpoints) {
        const double count = checkpoint.facts.optimizerSteps;
        if (std::isnan(count)) {
            continue;
        }
        if (before != nullptr && history.lineup.unit != "save") {
            const double earlier = before->facts.optimizerSteps;
            const auto gap = static_cast<double>(checkpoint.step - before->step);
            // After a long gap a counter that began again may still have passed the old one.
            const bool keptPace =
                history.lineup.unit == "step" && earlier == static_cast<double>(before->step);
            const double inGap = gap * (keptPace ? 1 : usualPace);
            const bool beganAgain = count <= inGap && 10 * earlier >= inGap;
            if (earlier > 0 && (count <= earlier || beganAgain)) {
                findings.push_back(
                    {"optimizer-reset", false, checkpoint.step, "",
                     fmt::format("The optimizer has counted {} steps, and had {} at {} {}: the run "
                                 "was resumed without its state.",
                                 formatNumber(count), formatNumber(earlier), history.lineup.unit,
                                 formatCount(before->step))});
            }
        }
        before = &checkpoint;
    }
}

void findUnreadable(const History& history, Findings& findings) {
    const auto add = [&](const Path& path, std::optional<std::int64_t> step, const std::string& cause) {
        const Path name =
            path.stem() == "optimizer" ? path.parent_path().filename() / path.filename() : path.filename();
        findings.push_back({"unreadable", true, step, "",
                            fmt::format("{} cannot be read: {}.", inQuotes(name.string()), cause)});
    };
    for (const RunCheckpoint& checkpoint : history.lineup.checkpoints) {
        if (!checkpoint.fault.empty()) {
            add(checkpoint.path, checkpoint.step, checkpoint.fault);
        }
    }
    for (const SetAside& save : history.lineup.setAside) {
        if (save.why == SetAside::Why::Unreadable) {
            add(save.path, std::nullopt, save.reason);
        }
    }
}

} // namespace

std::vector<RunFinding> findingsIn(const History& history) {
    Findings findings;
    for (const auto find :
         {findNan, findLoggedNan, findExplodedLoss, findUnreadable, findResets, findJumps, findFrozen}) {
        find(history, findings);
    }
    return findings;
}

std::string FoldedFinding::subject() const {
    if (tensors.size() <= 2) {
        return fmt::format("{}", fmt::join(tensors, ", "));
    }
    std::string_view shared = tensors.front();
    for (const std::string& name : tensors) {
        shared = {shared.begin(), std::ranges::mismatch(shared, name).in1};
    }
    shared = shared.substr(0, shared.find_last_of("./") + 1);
    return shared.empty()
               ? fmt::format("{} and {} more", tensors.front(), formatCount(std::ssize(tensors) - 1))
               : fmt::format("{}* ({})", shared, formatCount(std::ssize(tensors), "tensor"));
}

std::vector<FoldedFinding> folded(const std::vector<RunFinding>& findings) {
    std::vector<FoldedFinding> all;
    for (const RunFinding& finding : findings) {
        const auto same = std::ranges::find_if(all, [&](const FoldedFinding& other) {
            return other.first.id == finding.id && other.first.step == finding.step &&
                   !finding.tensor.empty() &&
                   (finding.id == "jump" || other.first.message == finding.message);
        });
        FoldedFinding& fold = same == all.end() ? all.emplace_back(FoldedFinding{finding, {}}) : *same;
        if (!finding.tensor.empty()) {
            fold.tensors.push_back(finding.tensor);
        }
    }
    return all;
}

} // namespace loupe
