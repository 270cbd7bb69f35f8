#pragma once

#include "core/text/analysis/selection.h"
#include "core/text/bootstrap.h"

namespace loupe {

/// Scores, charts, unmatched n-grams and marked sentences as one page. `bootstrap` may be null.
std::string htmlReport(const Comparison& comparison, const Bootstrap* bootstrap, const TextFocus& focus,
                       const Progress& progress = {});

/// The last system against the first, if there are several.
TextFocus usualFocus(const Comparison& comparison);

} // namespace loupe
