#pragma once

#include "core/base/json.h"
#include "core/saliency/labels.h"

namespace loupe {

/// Class names from JSON, or from text with one to a line, with or without their indices.
/// `classCount` only tells a header from a name; the caller checks the length.
Labels readLabelFile(const Path& path, std::int64_t classCount);

/// A list of names, or an object from index to name or from name to index.
Labels labelsFromJson(const Json& json);

} // namespace loupe
