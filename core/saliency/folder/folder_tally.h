#pragma once

#include "core/saliency/folder/folder_classes.h"
#include "core/saliency/folder/judged_picture.h"

namespace loupe {

struct ClassTally {
    std::string label;
    std::size_t pictures = 0; ///< in its folder
    std::size_t right = 0;
    std::size_t predicted = 0;
    /// Of the maps that explain this class, each scaled to its own highest value.
    Heat sumOfMaps;
    std::size_t maps = 0;

    /// NaN without pictures.
    double accuracy() const { return static_cast<double>(right) / static_cast<double>(pictures); }
};

/// A folder's sums. Only the classes that occur take room.
struct FolderTally {
    Task task = Task::Classes;
    std::size_t classCount = 0;
    std::size_t count = 0;
    double lowest = INFINITY; ///< of the top predictions' probabilities or values
    double highest = -INFINITY;
    Accuracy accuracy;
    std::map<std::int64_t, ClassTally> classes;
    /// By the true class, then the predicted one.
    std::map<std::pair<std::int64_t, std::int64_t>, std::size_t> confusion;

    void add(const JudgedPicture& judged);
    std::size_t confusionAt(std::int64_t truth, std::int64_t predicted) const;
    /// The classes that have pictures of their own.
    std::vector<std::int64_t> leastAccurateFirst() const;
    /// The accuracy, or without true classes the count.
    std::string headline() const;
};

/// How a second model's predictions differ from the first's.
struct Flips {
    /// Those that it gets wrong and the first got right, then those that it mends, then the others.
    std::vector<std::size_t> places;
    std::size_t broken = 0;
    std::size_t mended = 0;
    std::optional<double> largestChange; ///< of values, which cannot flip

    std::string summary() const;
};

/// As far as both lists go.
Flips flipsBetween(std::span<const JudgedPicture> first, std::span<const JudgedPicture> second, Task task);

/// Throws unless an index means the same class to both models.
void requireSameClasses(const ModelFacts& first, const ModelFacts& second);

} // namespace loupe
