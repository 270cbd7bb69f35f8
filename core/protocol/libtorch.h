#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"

namespace loupe {

// No package holds LibTorch, so an installation has a script that finds or fetches it. A build needs neither:
// its engine is linked with LibTorch's path.

/// The folder of its libraries; empty in a build. If it must be fetched first, the error is a NeedsLibTorch
/// whose advice says from where and how much.
Path locateLibTorch();

/// Does nothing if it is there already.
void fetchLibTorch(const Progress& progress);

} // namespace loupe
