#pragma once

#include "core/base/file.h"
#include "core/tensor/shape.h"

#include <map>

namespace loupe::test {

/// Every tensor of a file, by name.
std::map<std::string, FloatArray> arraysIn(const Path& path);

} // namespace loupe::test
