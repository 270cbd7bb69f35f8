#pragma once

#include "core/base/file.h"
#include "core/saliency/labels.h"

#include <map>
#include <optional>
#include <span>

namespace loupe {

/// The true classes of pictures, as their folders name them.
struct FolderClasses {
    std::vector<std::optional<std::int64_t>> byPicture;
    /// The folders' names, for classes that the model only numbers.
    std::map<std::int64_t, std::string> names;
    /// What the user should know about how names became classes.
    std::string note;
};

/// A folder may have a class's name, index or WordNet id. Failing those, as many folders as classes are taken
/// in sorted order. As in torchvision's ImageFolder, a class's pictures may lie in folders below its own.
FolderClasses classesOfFolders(const std::vector<std::string>& pictures, const Labels& labels);

struct Accuracy {
    std::size_t judged = 0;
    std::size_t top1 = 0;
    std::size_t top5 = 0;
    std::size_t unread = 0;
    std::size_t withoutClass = 0;

    /// `rank` is how many classes were likelier than the true one.
    void add(std::size_t rank);
    /// As in "Top-1 75.0%, top-5 100.0% on 4 pictures, without 1 that could not be read".
    std::string summary(bool withTop5 = true) const;
};

std::size_t rankOfClass(std::span<const double> scores, std::int64_t index);

} // namespace loupe
