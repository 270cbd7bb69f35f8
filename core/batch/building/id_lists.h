#pragma once

#include "core/batch/building/data_set.h"

namespace loupe {

/// Whether its first lines are numbers, lists of them, or JSON records with such a list.
bool startsWithIds(std::string_view text, const std::string& field);
void readIdLists(std::string_view text, const std::string& field, const Progress& progress, DataSet& data);

} // namespace loupe
