#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/base/zip_checksum.h"
#include "core/tensor/walk.h"

#include <string>
#include <vector>

namespace loupe {

/// What a file holds. Opening one reads no weights and runs no code.
struct Checkpoint {
    Path path; ///< the file that was opened; for a folder, the weights found in it
    std::string format;
    std::shared_ptr<const ValueArena> arena; ///< owns `root`
    const Value* root = nullptr;
    const Value* metadata = nullptr; ///< what the format keeps apart from its tensors, if anything
    std::vector<Path> files;         ///< `path`, with its shards or external data
    std::vector<NamedTensor> tensors;
    std::vector<std::string> warnings;
    Path folder;                    ///< set if a folder was named, whose other files then belong to it
    std::vector<Path> otherWeights; ///< those of them that hold more networks, and were not read
    CheckedMembers checksums;
};

/// Opens a file, by its content, or the weights in a model's folder.
Checkpoint openCheckpoint(const Path& path, const Progress& progress = {});

/// Whether the file begins like a checkpoint, or the folder holds one. It reads a few bytes and never throws.
bool looksLikeCheckpoint(const Path& path);

/// Throws if the tensors view the same bytes so often that reading them all would never end.
void refuseEndlessReading(const Checkpoint& checkpoint);

/// Throws if a tensor is only one rank's part of a distributed one: no model can be made of that.
void refuseParts(const std::vector<NamedTensor>& tensors);

/// Throws if a folder was named that holds more of the model than was read: a result for the part would pass
/// for that of the whole.
void refuseOtherWeights(const Checkpoint& checkpoint);

struct TensorTotals {
    std::int64_t elements = 0;
    std::int64_t bytes = 0;
};
TensorTotals totalsOf(const std::vector<NamedTensor>& tensors);

/// Whether it is worth opening a file to learn what kind of data it holds: a model of many tensors would hold
/// up the window. Formats keep their names at the start or the end.
bool isSmallOrMentions(const Path& file, std::initializer_list<std::string_view> names);

} // namespace loupe
