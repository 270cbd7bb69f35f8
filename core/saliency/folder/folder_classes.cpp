#include "core/saliency/folder/folder_classes.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <unordered_map>

namespace loupe {
namespace {

constexpr std::string_view kImageNetIds =
#include "imagenet-ids.txt.inc"
    ;

/// Finds what findClass() finds, without a search through all the names for each folder.
class ClassNames {
public:
    explicit ClassNames(const Labels& labels) : m_count(std::ssize(labels)) {
        constexpr std::size_t kIdLine = 10; // "n01440764\n"
        for (std::int64_t index = 0; index < m_count; ++index) {
            if (m_count == 1000) {
                add(m_asWritten, std::string(kImageNetIds.substr(index * kIdLine, kIdLine - 1)), index);
            }
            add(m_asWritten, labels[index], index);
            add(m_whole, comparableName(labels[index]), index);
            for (const std::string_view synonym : split(labels[index], ",")) {
                add(m_synonyms, comparableName(synonym), index);
            }
        }
    }

    std::size_t size() const { return m_count; }

    std::optional<std::int64_t> find(const std::string& folder) const {
        if (const auto found = m_asWritten.find(folder); found != m_asWritten.end() && found->second) {
            return found->second; // before its reading as an index
        }
        if (const std::optional<std::int64_t> index = parseInteger(trimmed(folder))) {
            return *index >= 0 && *index < m_count ? index : std::nullopt;
        }
        for (const Names* names : {&m_whole, &m_synonyms}) {
            if (const auto found = names->find(comparableName(folder)); found != names->end()) {
                return found->second;
            }
        }
        return std::nullopt;
    }

private:
    /// A name of several classes has none.
    using Names = std::unordered_map<std::string, std::optional<std::int64_t>>;

    static void add(Names& names, const std::string& name, std::int64_t index) {
        if (auto& known = names.try_emplace(name, index).first->second; known != index) {
            known.reset();
        }
    }

    std::int64_t m_count;
    Names m_asWritten;
    Names m_whole;
    Names m_synonyms;
};

/// The name of each folder's class: its own, unless the folders of a higher level are named like the
/// classes, or are as many.
std::vector<std::string> classFoldersOf(const std::vector<std::string>& parents, const ClassNames& labels) {
    std::vector<std::vector<std::string>> paths;
    std::vector<std::string> own;
    std::size_t shared = SIZE_MAX;
    std::size_t shallowest = SIZE_MAX;
    for (const Path folder : parents) {
        const auto& parts = paths.emplace_back(folder.begin(), folder.end());
        own.push_back(folder.filename());
        shared =
            std::min<std::size_t>(shared, std::ranges::mismatch(parts, paths.front()).in1 - parts.begin());
        shallowest = std::min(shallowest, parts.size());
    }
    const auto score = [&](const std::vector<std::string>& folders) {
        const std::set<std::string> distinct(folders.begin(), folders.end());
        const auto named = std::ranges::count_if(
            distinct, [&](const std::string& name) { return !parseInteger(name) && labels.find(name); });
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

/// Pictures that lie beside the classes' folders are of no class. "/" if there are none.
std::string folderAboveAllOthers(const std::vector<std::string>& parents) {
    const std::set<std::string> distinct(parents.begin(), parents.end());
    const auto isBelowFirst = [&](const std::string& other) {
        return other.starts_with(*distinct.begin() + '/');
    };
    return distinct.size() > 2 && std::all_of(std::next(distinct.begin()), distinct.end(), isBelowFirst)
               ? *distinct.begin()
               : "/";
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

using ClassOfFolder = std::map<std::string, std::optional<std::int64_t>>;

/// Gives each folder its class, if it has one. Returns what the user should know of that.
std::string matchFolders(ClassOfFolder& classes, const ClassNames& names, const Labels& labels) {
    std::vector<std::string> unknown;
    for (auto& [folder, index] : classes) {
        index = names.find(folder);
        if (!index) {
            unknown.push_back(folder);
        }
    }
    std::string note;
    const bool hasNames = labels.front() != "class 0";
    const bool countFromOne = hasNames && !classes.contains("0") && classes.contains("1") &&
                              std::ranges::count(unknown, std::to_string(labels.size())) > 0;
    if (countFromOne) { // so their numbers are not indices
        unknown.clear();
        for (auto& [folder, index] : classes) {
            index.reset();
            unknown.push_back(folder);
        }
    }
    const bool mayBeInOrder =
        classes.size() == labels.size() && (hasNames ? unknown.size() == classes.size() : !unknown.empty());
    if (countFromOne && labels.size() >= 10) {
        note = "There is no accuracy: the folders count from 1, and the model may have taken them by their "
               "numbers or, as ImageFolder does, with 10 before 2. List the folders in the order of the "
               "classes with --labels.";
    } else if (mayBeInOrder && hasNames && contradictsSortedOrder(unknown, labels)) {
        note = "There is no accuracy: no folder is named like a class, and their sorted order is not "
               "the classes'.";
    } else if (mayBeInOrder) {
        for (std::int64_t next = 0; auto& entry : classes) {
            entry.second = next++;
        }
        note = "The folders are taken as the classes in sorted order, as ImageFolder does.";
    } else if (!unknown.empty() && unknown.size() < classes.size()) {
        note = fmt::format("Left out of the accuracy: {} that no one class is named like, such as {}.",
                           formatCount(std::ssize(unknown), "folder"), inQuotes(unknown.front()));
    } else if (unknown.size() == classes.size() && classes.size() > 1) {
        note = fmt::format("There is no accuracy: no folder is named like a class, and {} folders "
                           "cannot be its {} classes in order.",
                           classes.size(), labels.size());
    } else if (unknown.empty() && classes.size() > 10 && !hasNames && parseInteger(classes.begin()->first)) {
        note = "Each folder's number is taken as its class. For a model trained with ImageFolder, "
               "which puts 10 before 2, list the folders in that order with --labels.";
    }
    return note;
}

} // namespace

FolderClasses classesOfFolders(const std::vector<std::string>& pictures, const Labels& labels) {
    std::vector<std::string> parents; // one for each run of pictures that share it
    std::vector<std::size_t> runLengths;
    for (const Path picture : pictures) {
        if (parents.empty() || parents.back() != picture.parent_path().native()) {
            parents.push_back(picture.parent_path());
            runLengths.push_back(0);
        }
        ++runLengths.back();
    }
    const ClassNames names(labels);
    const std::string loose = folderAboveAllOthers(parents);
    std::vector<std::string> inner = parents;
    std::erase(inner, loose);
    const std::vector<std::string> folders = classFoldersOf(inner, names);
    ClassOfFolder classes;
    for (const std::string& folder : folders) {
        classes[folder];
    }
    FolderClasses result;
    result.note = matchFolders(classes, names, labels);
    const bool hasNames = labels.front() != "class 0";
    for (std::size_t run = 0, next = 0; run < parents.size(); ++run) {
        const std::string folder = parents[run] == loose ? "" : folders[next++];
        const std::optional<std::int64_t> index = parents[run] == loose ? std::nullopt : classes[folder];
        result.byPicture.insert(result.byPicture.end(), runLengths[run], index);
        if (index && !hasNames && parseInteger(folder) != index) {
            result.names[*index] = folder;
        }
    }
    return result;
}

void Accuracy::add(std::size_t rank) {
    ++judged;
    top1 += rank < 1 ? 1 : 0;
    top5 += rank < 5 ? 1 : 0;
}

std::string Accuracy::summary(bool withTop5) const {
    const auto percent = [&](std::size_t count) {
        return 100.0 * static_cast<double>(count) / static_cast<double>(judged);
    };
    std::string text = fmt::format("Top-1 {:.1f}%{} on {}", percent(top1),
                                   withTop5 ? fmt::format(", top-5 {:.1f}%", percent(top5)) : "",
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
