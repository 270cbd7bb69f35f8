#include "core/checkpoint/adapters/merge_verdict.h"

#include "core/base/ledger.h"
#include "core/checkpoint/adapters/merging.h"
#include "core/checkpoint/diff.h"
#include "core/checkpoint/tensor_pairing.h"
#include "core/tensor/derived.h"
#include "core/tensor/distance.h"
#include "core/tensor/read_values.h"
#include "core/tensor/rows.h"

#include <numeric>

namespace loupe {
namespace {

using TensorsByName = std::map<std::string, SharedTensor>;

TensorsByName byName(const std::vector<NamedTensor>& tensors) {
    TensorsByName named;
    for (const auto& [name, tensor] : tensors) {
        named[name] = tensor;
    }
    return named;
}

TensorsByName tunedByBaseNames(const Checkpoint& base, const Checkpoint& tuned) {
    const TensorPairing pairing = pairTensors(base, tuned);
    TensorsByName named;
    for (const auto& [inBase, inTuned] : pairing.matching.pairs) {
        named[pairing.a[inBase].name] = pairing.b[inTuned].tensor;
    }
    const auto embedding = std::ranges::find_if(pairing.b, isOfTokens);
    if (embedding != pairing.b.end()) { // a tied head is saved as the embedding
        named.emplace("lm_head.weight", embedding->tensor);
    }
    return named;
}

/// The squared distance of each of the named weights, on the rows that both have.
std::vector<double> squaresBetween(const std::vector<std::string>& names, const TensorsByName& from,
                                   const TensorsByName& to, const Progress& progress) {
    std::vector<TensorPair> pairs;
    for (const std::string& name : names) {
        const auto a = from.find(name);
        const auto b = to.find(name);
        const bool hasBoth = a != from.end() && b != to.end() && !b->second->shape.empty();
        const std::int64_t rows = hasBoth ? std::min(a->second->shape[0], b->second->shape[0]) : 0;
        if (!hasBoth || firstRows(a->second, rows)->shape != firstRows(b->second, rows)->shape ||
            b->second->holdsCodes || !whyUnreadable(*b->second).empty()) {
            throw Error(
                fmt::format("it has no readable weight like {}, which the adapter changes", inQuotes(name)),
                "Name the base first, and then the model that was made from it.");
        }
        pairs.push_back({name, firstRows(a->second, rows), firstRows(b->second, rows)});
    }
    std::vector<double> squares;
    for (const Distance& distance : distancesOf(pairs, progress)) {
        squares.push_back(distance.nonFiniteChanges > 0 ? NAN : distance.differenceSquares);
    }
    return squares;
}

double sumOf(const std::vector<double>& numbers) {
    return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

MergeVerdict verdictOfTimes(double share, std::size_t times) {
    const bool isExplained = std::abs(share - static_cast<double>(times)) <= 0.1;
    constexpr std::array kVerdicts{"not-merged", "merged", "merged-twice"};
    constexpr std::array kWords{"The adapter was not merged", "The adapter was merged, once",
                                "The adapter was merged twice"};
    return {share, kVerdicts.at(times),
            fmt::format("{}: {}its share is {:.3f}.", kWords.at(times),
                        isExplained ? "" : "the weights are what that gives, although ", share)};
}

/// The adapter's heads and biases that the tuned model lacks, or has as the base had them.
std::vector<std::string> lostReplacements(const Checkpoint& base, const Checkpoint& start,
                                          const TensorsByName& tuned, const std::vector<std::string>& updated,
                                          const Progress& progress) {
    const TensorsByName original = byName(base.tensors);
    std::vector<std::string> lost;
    for (const auto& [name, tensor] : start.tensors) {
        const auto before = original.find(name);
        const auto after = tuned.find(name);
        if ((before != original.end() && before->second == tensor) || std::ranges::count(updated, name) > 0) {
            continue;
        }
        if (after == tuned.end() || after->second->shape != tensor->shape) {
            lost.push_back(name);
        } else if (before != original.end() && before->second->shape == tensor->shape &&
                   whyUnreadable(*after->second).empty()) {
            const auto distances =
                distancesOf({{name, tensor, after->second}, {name, before->second, after->second}}, progress);
            if (distances[1].differenceSquares < distances[0].differenceSquares) {
                lost.push_back(name);
            }
        }
    }
    return lost;
}

/// What the tuned model is held against.
struct MergeStages {
    Checkpoint start; ///< the base with the adapter's whole tensors, where its updates start from
    Merged exact;
    TensorsByName tuned; ///< by the base's names
};

MergeVerdict verdictOnUpdates(const Checkpoint& base, const MergeStages& stages, const Path& tunedPath,
                              const Adapter& adapter, const Progress& progress) {
    const std::vector<std::string>& names = stages.exact.updated;
    const TensorsByName before = byName(stages.start.tensors);
    const TensorsByName merged = byName(stages.exact.checkpoint.tensors);
    const TensorsByName& after = stages.tuned;
    const auto toTuned = [&](const TensorsByName& from) {
        return blaming(tunedPath, [&] { return squaresBetween(names, from, after, progress); });
    };
    const std::vector<double> update = squaresBetween(names, before, merged, progress);
    const std::vector<double> moved = toTuned(before);
    const std::vector<double> missed = toTuned(merged);
    if (sumOf(update) == 0) {
        return {NAN, "other",
                "The adapter changes nothing, as it was never trained, so a merge leaves no trace."};
    }
    const auto shareOf = [](double ofUpdate, double ofMoved, double ofMissed) {
        return (ofMoved + ofUpdate - ofMissed) / (2 * ofUpdate);
    };
    const double share = shareOf(sumOf(update), sumOf(moved), sumOf(missed));
    if (std::isnan(share)) {
        return {NAN, "other", "The adapter's share cannot be measured, as the weights have NaN or infinity."};
    }
    const double times = std::clamp(std::round(share), 0.0, 2.0);
    std::string odd;
    for (std::size_t place = 0; odd.empty() && place < names.size(); ++place) {
        if (const double own = shareOf(update[place], moved[place], missed[place]);
            update[place] > 0 && std::abs(own - times) > 0.5) {
            odd = fmt::format(", and {:.3f} in {}", own, inQuotes(names[place]));
        }
    }
    const bool isWhole = std::abs(share - times) <= 0.1 && odd.empty();
    if (sumOf(moved) == 0) {
        return verdictOfTimes(share, 0);
    }
    // A narrow type loses much of a small update, and DoRA's second merge is not its first again. So the
    // merges are also made as PEFT would make them.
    const auto missedAfter = [&](const Checkpoint& rounded) {
        TensorsByName expected = byName(rounded.tensors);
        for (const std::string& name : names) {
            expected[name] = castTo(after.at(name)->dtype, expected[name]);
        }
        return sumOf(toTuned(expected)) / sumOf(moved);
    };
    constexpr double kRounding = 1e-4;
    const Checkpoint once = withAdapter(base, adapter, Rounding::ToBaseType).checkpoint;
    const double missedOnce = missedAfter(once);
    const double missedTwice = missedAfter(withAdapter(once, adapter, Rounding::ToBaseType).checkpoint);
    if (std::min(missedOnce, missedTwice) < kRounding) {
        return verdictOfTimes(share, missedOnce <= missedTwice ? 1 : 2);
    }
    if (isWhole) {
        return verdictOfTimes(share, static_cast<std::size_t>(times));
    }
    return {share, "other",
            fmt::format("The adapter's share is {:.3f}{}: it was merged in part, at another scale or from "
                        "another step, or quantising has rounded it away.",
                        share, odd)};
}

} // namespace

MergeVerdict mergeVerdictOf(const Checkpoint& base, const Checkpoint& tuned, const Adapter& adapter,
                            const Progress& progress) {
    Adapter replacing = adapter;
    replacing.updates.clear();
    MergeStages stages{.start = withAdapter(base, replacing, Rounding::None).checkpoint,
                       .exact = withAdapter(base, adapter, Rounding::None)};
    stages.tuned = tunedByBaseNames(stages.start, tuned);
    MergeVerdict verdict = verdictOnUpdates(base, stages, tuned.path, adapter, progress);
    if (verdict.verdict.starts_with("merged")) {
        const auto lost = lostReplacements(base, stages.start, stages.tuned, stages.exact.updated, progress);
        verdict.explanation +=
            lost.empty() ? "" : fmt::format(" But the model lacks the adapter's {}.", listNames(lost));
    }
    return verdict;
}

} // namespace loupe
