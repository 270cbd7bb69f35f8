#pragma once

#include "core/base/file.h"
#include "core/text/compare.h"

#include <random>

namespace loupe::test {

/// From a file's content. The name's suffix gives its format.
ChosenText textNamed(const std::string& name, const std::string& content, const ColumnChoice& columns = {});

Comparison compareFiles(const std::vector<Path>& candidates, const std::vector<Path>& references,
                        const CompareOptions& options = {});
/// Each text has a segment on each line.
Comparison compareLines(const std::vector<std::string>& candidates, const std::string& reference,
                        const CompareOptions& options = {});

/// Throws if there is no such measure.
std::size_t measureNamed(const Comparison& comparison, std::string_view id);
double scoreOf(const Comparison& comparison, std::string_view id);

/// Lines of `least` to `most` words from a small vocabulary, so that n-grams repeat.
std::string randomLines(std::mt19937& random, std::size_t lines, std::size_t least, std::size_t most);

} // namespace loupe::test
