#pragma once

#include "core/base/file.h"
#include "core/engine/graph/whole_graphs.h"
#include "core/protocol/device.h"

namespace loupe {

/// As transformers' forward() runs it: every step at once, with no cache. A decoder after an encoder takes as
/// many tokens as that.
WholeGraphs buildWholeTextModel(const Path& path, Device device, const Progress& progress);

} // namespace loupe
