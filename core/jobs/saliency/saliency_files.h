#pragma once

#include "core/base/file.h"

#include <string>
#include <vector>

namespace loupe {

/// One image and where its results go. A path is empty where that result is not wanted.
struct SaliencyFiles {
    std::string image;
    std::string picture;
    std::string raw;
};

/// Lists folders of images, and gives each image outputs that no other shares. An output is a folder unless
/// it has its format's extension; sub-folders of an input are kept below it. It throws if a name that it
/// makes up is taken by a file that tensorloupe did not write.
std::vector<SaliencyFiles> planSaliencyFiles(const std::vector<std::string>& images, const Path& picture,
                                             const Path& raw, std::vector<std::string>& warnings);

/// Every Nth image. Shard N is shard 0, so that both ways of counting cover them all.
struct Shard {
    static constexpr std::int64_t kMost = 1'000'000;

    std::size_t index = 0; ///< as it was given
    std::size_t count = 1;

    /// "I/N", or nothing for all the images.
    static Shard parse(const std::string& text);
    std::vector<std::size_t> placesAmong(std::size_t images) const;
};

} // namespace loupe
