#pragma once

#include "core/image/picture.h"

namespace loupe {

/// A picture of nothing, with a photo's usual brightness, contrast and share of edges: discs of all sizes
/// that cover each other (the dead leaves model). It is the same every time.
Picture plainScene();

} // namespace loupe
