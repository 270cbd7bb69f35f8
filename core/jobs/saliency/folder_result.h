#pragma once

#include "core/jobs/saliency/saliency_job.h"
#include "core/saliency/folder/folder_tally.h"
#include "core/saliency/folder/hot_spots.h"

namespace loupe {

/// What one model made of a folder's pictures.
struct JudgedFolder {
    std::string model;
    std::string method;

    Recipe recipe; ///< which turns an array back into a picture
    bool stretch = false;
    std::vector<JudgedPicture> pictures;
    FolderTally tally;
    std::optional<HotSpots> hotSpots; ///< once they have been sought

    /// Without pictures yet.
    static JudgedFolder of(const SaliencyResult& loaded, const SaliencyOptions& options);
    void add(JudgedPicture picture);
    /// The places of the pictures, the most urgent first.
    std::vector<std::size_t> byUrgency() const;
};

struct FolderResult {
    JudgedFolder first;
    std::optional<JudgedFolder> second; ///< of the same pictures in the same order
    std::vector<std::string> warnings;

    Flips flips() const {
        return second ? flipsBetween(first.pictures, second->pictures, first.tally.task) : Flips();
    }
};

/// A result with a failure gives a picture with its error.
JudgedPicture judgeResult(const SaliencyResult& result, std::optional<std::int64_t> trueClass);

/// Reads the pictures again. Nothing for a task without classes.
std::optional<HotSpots> seekHotSpots(const SaliencyResult& loaded, std::span<const JudgedPicture> pictures,
                                     const Progress& progress);

/// A crop that was only guessed, and may have cut off the place that a search did not find.
struct DoubtfulCrop {
    std::string description;
    Overrides forWholePictures;
};
std::optional<DoubtfulCrop> doubtfulCropOf(const ModelFacts& model, const JudgedFolder& folder);

JsonLine jsonOf(const FolderResult& result);
/// A row for each picture, the most urgent first.
std::string csvOf(const FolderResult& result);

} // namespace loupe
