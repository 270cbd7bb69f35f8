#pragma once

#include "core/base/file.h"

#include <vector>

namespace loupe {

/// The interpreters that have these packages, the likeliest first: the active environment's, those in and
/// above the folder of `source`, those on the PATH, and conda's. It looks at folders, and runs nothing.
std::vector<Path> findPythons(const std::vector<std::string>& packages, const Path& source = {});

/// What a Python file may build a model with, as its text shows it: "Net(num_classes)", "resnet18()". Classes
/// that derive from a module come first, and of those the ones that have layers and are no part of another.
std::vector<std::string> listModelBuilders(std::string_view source);

} // namespace loupe
