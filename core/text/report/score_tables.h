#pragma once

#include "core/base/output_file.h"
#include "core/text/analysis/groups.h"
#include "core/text/bootstrap.h"

namespace loupe {

/// A row for each system and measure, and for n-gram precision, recall and F. `bootstrap` may be null.
std::string scoresAsCsv(const Comparison& comparison, const Bootstrap* bootstrap);

/// A row for each system and segment, with every measure and the texts.
void writeSentenceScores(const Path& path, const Comparison& comparison, const Progress& progress = {});

/// A row for each system in each group.
std::string groupsAsCsv(const Comparison& comparison, const Grouping& grouping);

} // namespace loupe
