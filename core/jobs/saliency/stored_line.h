#pragma once

#include "core/jobs/saliency/folder_result.h"
#include "core/jobs/saliency/saliency_files.h"

namespace loupe {

/// Where a line stands among those of all the shards.
struct ShardPlace {
    Shard shard;
    std::size_t pictures = 0; ///< of all the shards
    std::size_t place = 0;
};

/// Adds to a picture's line what a gallery needs of it.
void addGalleryFields(const SaliencyResult& result, const JudgedPicture& judged, JsonLine& line);
void addShardFields(const ShardPlace& place, JsonLine& line);
/// A shard without such a line was cut short.
void markLastOfShard(JsonLine& line);

/// What all the lines of one run have in common.
struct StoredRun {
    JudgedFolder first; ///< without pictures
    std::optional<JudgedFolder> second;
    Overrides settings;
    std::string split; ///< as "4 shards of 100 pictures"

    /// Empty if there is none.
    std::string differenceTo(const StoredRun& other) const;
};

struct StoredLine {
    StoredRun run;
    JudgedPicture judged;
    JudgedPicture bySecond;
    std::optional<ShardPlace> place;
    bool isLast = false;
};

/// A relative path is sought where the command ran, and then beside `file` and above it.
StoredLine parseStoredLine(const std::string& text, const Path& file);

} // namespace loupe
