#include "core/saliency/folder_classes.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <span>

namespace loupe {
namespace {

constexpr std::string_view kImageNetIds =
#include "imagenet-ids.txt.inc"
    ;

std::optional<std::int64_t> classNamedBy(const std::string& folder, const Labels& labels) {
    constexpr std::size_t kIdLine = 10; // "n01440764\n"
    if (const std::size_t at = kImageNetIds.find(folder + '\n');
        labels.size() == 1000 && folder.size() == kIdLine - 1 && at != std::string_view::npos) {
        return at / kIdLine;
    }
    if (std::ranges::count(labels, folder) == 1) { // before its reading as an index
        return std::ranges::find(labels, folder) - labels.begin();
    }
    try {
        return findClass(labels, folder);
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// The name of each picture's folder: its own, unless the folders of a higher level are named like the
/// classes, or are as many.
std::vector<std::string> classFoldersOf(const std::vector<Path>& pictures, const Labels& labels) {
    std::vector<std::vector<std::string>> paths;
    std::vector<std::string> own;
    std::size_t shared = SIZE_MAX;
    std::size_t shallowest = SIZE_MAX;
    for (const Path& picture : pictures) {
        const Path folder = picture.parent_path();
        const auto& parts = paths.emplace_back(folder.begin(), folder.end());
        own.push_back(folder.filename());
        shared =
            std::min<std::size_t>(shared, std::ranges::mismatch(parts, paths.front()).in1 - parts.begin());
        shallowest = std::min(shallowest, parts.size());
    }
    const auto score = [&](const std::vector<std::string>& folders) {
        const std::set<std::string> distinct(folders.begin(), folders.end());
        const auto named = std::ranges::count_if(distinct, [&](const std::string& name) {
            return !parseInteger(name) && classNamedBy(name, labels);
        });
        return std::pair(2 * named > std::ssize(distinct), distinct.size() == labels.size());
    };
    for (std::size_t level = shallowest; level-- > shared;) {
        std::vector<std::string> folders;
        std::ranges::transform(paths, std::back_inserter(folders),
                               [&](const auto& parts) { return parts[level]; });
        own = score(folders) > score(own) ? folders : own;
    }
    return own;
}

/// As where the second of the folders is "dogs", and the first class "dog".
bool contradictsSortedOrder(const std::vector<std::string>& folders, const Labels& labels) {
    constexpr std::size_t kMostCompared = 2000;
    std::vector<std::string> lowerFolders;
    std::vector<std::string> lowerLabels;
    for (std::size_t place = 0; place < std::min(folders.size(), kMostCompared); ++place) {
        lowerFolders.push_back(lowerCase(folders[place]));
        lowerLabels.push_back(lowerCase(labels[place]));
    }
    const auto areAlike = [&](std::size_t folder, std::size_t label) {
        const std::string& a = lowerFolders[folder];
        const std::string& b = lowerLabels[label];
        return std::min(a.size(), b.size()) > 2 && (contains(a, b) || contains(b, a));
    };
    const auto places = std::views::iota(std::size_t{0}, lowerFolders.size());
    return std::ranges::any_of(places, [&](std::size_t folder) {
        return !areAlike(folder, folder) &&
               std::ranges::any_of(places, [&](std::size_t label) { return areAlike(folder, label); });
    });
}

} // namespace

FolderClasses classesOfFolders(const std::vector<Path>& pictures, const Labels& labels) {
    const std::vector<std::string> folders = classFoldersOf(pictures, labels);
    std::map<std::string, std::optional<std::int64_t>> classes;
    for (const std::string& folder : folders) {
        classes[folder];
    }
    std::vector<std::string> unknown;
    for (auto& [folder, index] : classes) {
        index = classNamedBy(folder, labels);
        if (!index) {
            unknown.push_back(folder);
        }
    }
    FolderClasses result;
    const bool hasNames = labels.front() != "class 0";
    const bool mayBeInOrder =
        classes.size() == labels.size() && (hasNames ? unknown.size() == classes.size() : !unknown.empty());
    if (mayBeInOrder && hasNames && contradictsSortedOrder(unknown, labels)) {
        result.note = "There is no accuracy: no folder is named like a class, and their sorted order is not "
                      "the classes'.";
    } else if (mayBeInOrder) {
        for (std::int64_t next = 0; auto& entry : classes) {
            entry.second = next++;
        }
        result.note = "The folders are taken as the classes in sorted order, as ImageFolder does.";
    } else if (!unknown.empty() && unknown.size() < classes.size()) {
        result.note = fmt::format("Left out of the accuracy: {} that no one class is named like, such as {}.",
                                  formatCount(std::ssize(unknown), "folder"), inQuotes(unknown.front()));
    } else if (unknown.empty() && classes.size() > 10 && !hasNames && parseInteger(classes.begin()->first)) {
        result.note = "Each folder's number is taken as its class. For a model trained with ImageFolder, "
                      "which puts 10 before 2, list the folders in that order with --labels.";
    }
    for (const std::string& folder : folders) {
        result.byPicture.push_back(classes[folder]);
    }
    return result;
}

void Accuracy::add(std::size_t rank) {
    ++judged;
    top1 += rank < 1 ? 1 : 0;
    top5 += rank < 5 ? 1 : 0;
}

std::string Accuracy::summary() const {
    const auto percent = [&](std::size_t count) {
        return 100.0 * static_cast<double>(count) / static_cast<double>(judged);
    };
    std::string text = fmt::format("Top-1 {:.1f}%, top-5 {:.1f}% on {}", percent(top1), percent(top5),
                                   formatCount(static_cast<std::int64_t>(judged), "picture"));
    if (unread > 0) {
        text += fmt::format(", without {} that could not be read", unread);
    }
    if (withoutClass > 0) {
        text += fmt::format("{} {} in no class's folder", unread > 0 ? " and" : ", without", withoutClass);
    }
    return text;
}

/// A tie goes to the lower index, as it does in the predictions.
std::size_t rankOfClass(std::span<const double> scores, std::int64_t index) {
    return std::ranges::count(scores.first(index), scores[index]) +
           std::ranges::count_if(scores, [&](double score) { return score > scores[index]; });
}

} // namespace loupe
