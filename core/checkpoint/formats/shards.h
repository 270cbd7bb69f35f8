#pragma once

#include "core/base/file.h"

#include <map>
#include <vector>

namespace loupe {

/// Each file that a sharded model's index names, with the tensors that it should hold.
std::map<std::string, std::vector<std::string>> shardsIn(const Path& index);

} // namespace loupe
