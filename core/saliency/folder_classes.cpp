#include "core/saliency/folder_classes.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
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

} // namespace

FolderClasses classesOfFolders(const std::vector<Path>& pictures, const Labels& labels) {
    std::map<std::string, std::optional<std::int64_t>> classes;
    for (const Path& picture : pictures) {
        classes[picture.parent_path().filename()];
    }
    std::vector<std::string> unknown;
    for (auto& [folder, index] : classes) {
        index = classNamedBy(folder, labels);
        unknown.insert(unknown.end(), index ? 0 : 1, folder);
    }
    FolderClasses result;
    const bool hasNames = labels.front() != "class 0";
    if (classes.size() == labels.size() && (hasNames ? unknown.size() == classes.size() : !unknown.empty())) {
        for (std::int64_t next = 0; auto& entry : classes) {
            entry.second = next++;
        }
        result.note = "The folders are taken as the classes in sorted order, as ImageFolder does.";
    } else if (!unknown.empty() && unknown.size() < classes.size()) {
        result.note = fmt::format("Left out of the accuracy: {} that no one class is named like, such as {}.",
                                  formatCount(std::ssize(unknown), "folder"), inQuotes(unknown.front()));
    } else if (unknown.empty() && classes.size() > 10 && !hasNames && parseInteger(classes.begin()->first)) {
        result.note = "Each folder's number is taken as its class. ImageFolder would put 10 before 2.";
    }
    for (const Path& picture : pictures) {
        result.byPicture.push_back(classes[picture.parent_path().filename()]);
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
    return fmt::format("Top-1 {:.1f}%, top-5 {:.1f}% on {}", percent(top1), percent(top5),
                       formatCount(static_cast<std::int64_t>(judged), "picture"));
}

/// A tie goes to the lower index, as it does in the predictions.
std::size_t rankOfClass(std::span<const double> scores, std::int64_t index) {
    return std::ranges::count(scores.first(index), scores[index]) +
           std::ranges::count_if(scores, [&](double score) { return score > scores[index]; });
}

} // namespace loupe
