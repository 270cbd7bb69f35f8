#pragma once

#include "core/checkpoint/convert.h"

namespace loupe {

/// Prints what a subcommand wrote, after its sources' warnings and its own.
void reportWritten(Written written, std::span<const Checkpoint> sources, const Path& output, bool asJson);

} // namespace loupe
