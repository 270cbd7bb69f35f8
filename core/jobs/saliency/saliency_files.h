#pragma once

#include "core/base/file.h"

#include <string>
#include <vector>

namespace loupe {

/// One image and where its results go. A path is empty where that result is not wanted.
struct SaliencyFiles {
    Path image;
    Path picture;
    Path raw;
    std::vector<Path> folders; ///< to be made first
};

/// Lists folders of images, and gives each image outputs that no other shares. An output is a folder unless
/// it has its format's extension; sub-folders of an input are kept below it. It throws if a name that it
/// makes up is taken by a file that tensorloupe did not write.
std::vector<SaliencyFiles> planSaliencyFiles(const std::vector<std::string>& images, const Path& picture,
                                             const Path& raw, std::vector<std::string>& warnings);

/// The indexes of every Nth image, for "I/N". Shard N is shard 0, so that both ways of counting cover them
/// all.
std::vector<std::size_t> imagesOfShard(const std::string& shard, std::size_t count);

} // namespace loupe
