#pragma once

#include "core/network/layout/drawing.h"

#include <Qt>

namespace loupe {

/// The box that an arrow key leads to, or -1. Up and down follow the edges, the straightest first; where
/// there is none, and sideways, it is the nearest box in that direction.
int boxTowards(const Drawing& drawing, int box, Qt::Key arrow);

} // namespace loupe
