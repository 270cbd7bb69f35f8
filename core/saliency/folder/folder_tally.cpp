#include "core/saliency/folder/folder_tally.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

/// Pictures of other sizes give maps of other sizes, which are read at the first one's cells.
void addMap(const SmallMap& map, Heat& sum) {
    if (sum.values.empty()) {
        sum = {.size = map.size, .values = std::vector<float>(map.size.area())};
    }
    for (int y = 0; y < sum.size.height; ++y) {
        const int row = (2 * y + 1) * map.size.height / (2 * sum.size.height);
        for (int x = 0; x < sum.size.width; ++x) {
            const int column = (2 * x + 1) * map.size.width / (2 * sum.size.width);
            float& value = sum.values[(y * sum.size.width) + x];
            value += static_cast<float>(map.levels[(row * map.size.width) + column]) / UINT8_MAX;
            sum.top = std::max(sum.top, value);
        }
    }
}

} // namespace

void FolderTally::add(const JudgedPicture& judged) {
    if (!judged.error.empty()) {
        ++accuracy.unread;
        return;
    }
    ++count;
    lowest = std::min(lowest, judged.top.probability);
    highest = std::max(highest, judged.top.probability);
    ClassTally& predicted = classes[judged.top.index];
    predicted.label = judged.top.label;
    ++predicted.predicted;
    if (judged.truth) {
        accuracy.add(judged.rankOfTruth);
        ++confusion[{judged.truth->index, judged.top.index}];
        ClassTally& own = classes[judged.truth->index];
        own.label = judged.truth->label;
        ++own.pictures;
        own.right += judged.isMistake() ? 0 : 1;
    } else {
        ++accuracy.withoutClass;
    }
    if (judged.mapClass == judged.top.index) {
        addMap(judged.map, predicted.sumOfMaps);
        ++predicted.maps;
    }
}

std::size_t FolderTally::confusionAt(std::int64_t truth, std::int64_t predicted) const {
    const auto found = confusion.find({truth, predicted});
    return found == confusion.end() ? 0 : found->second;
}

std::vector<std::int64_t> FolderTally::leastAccurateFirst() const {
    std::vector<std::int64_t> indexes;
    for (const auto& [index, own] : classes) {
        if (own.pictures > 0) {
            indexes.push_back(index);
        }
    }
    std::ranges::stable_sort(indexes, {}, [&](std::int64_t index) { return classes.at(index).accuracy(); });
    return indexes;
}

std::string FolderTally::headline() const {
    if (accuracy.judged > 0) {
        return accuracy.summary(/*withTop5=*/classCount > 5);
    }
    const std::string range =
        fmt::format(", with values from {} to {}", formatNumber(lowest), formatNumber(highest));
    return formatCount(static_cast<std::int64_t>(count), "picture") +
           (givesValues(task) && count > 0 ? range : "") +
           (accuracy.unread > 0 ? fmt::format(", without {} that could not be read", accuracy.unread) : "");
}

std::string Flips::summary() const {
    if (largestChange) {
        return fmt::format("The values differ by at most {}", formatNumber(*largestChange));
    }
    if (places.empty()) {
        return "No prediction flipped";
    }
    const std::string count = formatCount(std::ssize(places), "prediction") + " flipped";
    return broken + mended == 0 ? count
                                : fmt::format("{}: {} became right and {} wrong", count, mended, broken);
}

Flips flipsBetween(std::span<const JudgedPicture> first, std::span<const JudgedPicture> second, Task task) {
    Flips flips;
    if (givesValues(task)) {
        flips.largestChange = 0;
        for (std::size_t place = 0; place < std::min(first.size(), second.size()); ++place) {
            if (first[place].error.empty() && second[place].error.empty()) {
                flips.largestChange =
                    std::max(flips.largestChange.value_or(0),
                             std::abs(first[place].top.probability - second[place].top.probability));
            }
        }
        return flips;
    }
    for (std::size_t place = 0; place < std::min(first.size(), second.size()); ++place) {
        if (first[place].flipsIn(second[place])) {
            flips.places.push_back(place);
        }
    }
    const auto isBroken = [&](std::size_t place) { return first[place].truth && !first[place].isMistake(); };
    const auto isMended = [&](std::size_t place) {
        return second[place].truth && !second[place].isMistake();
    };
    flips.broken = std::ranges::count_if(flips.places, isBroken);
    flips.mended = std::ranges::count_if(flips.places, isMended);
    std::ranges::stable_sort(
        flips.places, {}, [&](std::size_t place) { return std::pair(!isBroken(place), !isMended(place)); });
    return flips;
}

void requireSameClasses(const ModelFacts& first, const ModelFacts& second) {
    if (first.classifier.task != second.classifier.task || first.labels.size() != second.labels.size()) {
        throw Error(fmt::format("it has {} for the task {}, and the first model has {} for the task {}",
                                second.classifier.describeOutputs(), nameOf(second.classifier.task),
                                first.classifier.describeOutputs(), nameOf(first.classifier.task)),
                    "Compare two models of the same classes.");
    }
    std::map<std::string, std::size_t> places;
    for (std::size_t index = 0; index < first.labels.size(); ++index) {
        places.emplace(comparableName(first.labels[index]), index);
    }
    // Libraries word ImageNet's names differently, and a few of those stand for two classes.
    std::vector<std::size_t> moved;
    std::size_t kept = 0;
    for (std::size_t index = 0; index < second.labels.size(); ++index) {
        const std::string name = comparableName(second.labels[index]);
        if (name == comparableName(first.labels[index])) {
            ++kept;
        } else if (places.contains(name)) {
            moved.push_back(index);
        }
    }
    const auto isAlike = [](const std::string& a, const std::string& b) {
        return a.starts_with("class ") || a.starts_with("LABEL_") ||
               contains(comparableName(b), comparableName(a));
    };
    const auto differ = [&](const std::string& a, const std::string& b) {
        return !isAlike(a, b) && !isAlike(b, a);
    };
    if (moved.empty() && hasTrueClass(first.classifier.task) &&
        std::ranges::equal(first.labels, second.labels, differ)) {
        throw Error(
            fmt::format("none of its classes is the first model's: it begins with {}, and that with {}",
                        inQuotes(second.labels.front()), inQuotes(first.labels.front())),
            "Compare two models of the same classes, or name the classes of both with --labels.");
    }
    if (moved.size() > kept / 100) {
        const std::string& name = second.labels[moved.front()];
        throw Error(fmt::format("its class {} is {}, which is the first model's class {}", moved.front(),
                                inQuotes(name), places.at(comparableName(name))),
                    "Compare two models whose classes are in the same order.");
    }
}

} // namespace loupe
