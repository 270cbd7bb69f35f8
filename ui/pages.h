#pragma once

#include "ui/shell/page.h"

#include <span>

namespace loupe {

/// In the rail's order. Files go to the first page that accepts them, unless the current one does.
std::span<const PageKind> pageTable();

} // namespace loupe
