#pragma once

#include "ui/tagging/tagging_focus.h"
#include "ui/widgets/cell_grid.h"

namespace loupe {

/// The CRF's moves, or without one how often each was made. A click lists the sentences that make a move.
CellGrid* makeTransitionGrid(TaggingFocus& focus);

/// Gold types by predicted ones. A click lists the sentences behind a count.
CellGrid* makeConfusionGrid(TaggingFocus& focus);

} // namespace loupe
