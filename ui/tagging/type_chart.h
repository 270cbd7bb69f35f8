#pragma once

#include "ui/tagging/tagging_focus.h"
#include "ui/widgets/bar_chart.h"

namespace loupe {

/// Precision and recall for each type, the worst first. A click lists the sentences that lower one.
BarChart* makeTypeChart(TaggingFocus& focus);

/// Names the type with the lowest F1, and counts its kinds of error. Empty if every span is right.
QString describeWorstType(const TaggingReview& review);

} // namespace loupe
