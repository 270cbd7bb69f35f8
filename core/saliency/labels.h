#pragma once

#include "core/base/assumptions.h"
#include "core/base/file.h"

#include <string>
#include <vector>

namespace loupe {

struct ClassifierFacts;
struct ModelConfig;

using Labels = std::vector<std::string>;

/// The assumption "labels" is a built-in list's name, "config", "numbers", or the path of a file.
Labels chooseLabels(const ClassifierFacts& classifier, const ModelConfig& config, Assumptions& assumptions);

/// "Tabby_cat" and "tabby cat" are one name.
std::string comparableName(std::string_view name);

/// A class by its index or its name, in any letter case. Throws, with the nearest names, if there is none.
std::int64_t findClass(const Labels& labels, std::string_view indexOrName);

} // namespace loupe
