#pragma once

#include "core/text/analysis/groups.h"
#include "core/text/bootstrap.h"

namespace loupe {

/// One object for each system. `bootstrap` may be null.
void printComparisonJson(const Comparison& comparison, const Bootstrap* bootstrap,
                         const std::vector<Grouping>& groupings, const std::vector<std::string>& warnings);
void printComparison(const Comparison& comparison, const Bootstrap* bootstrap,
                     const std::vector<Grouping>& groupings);

} // namespace loupe
