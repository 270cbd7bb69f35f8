#pragma once

#include "core/base/file.h"
#include "core/tensor/value.h"

namespace loupe {

/// The text of each sequence: from a file of lines, or lists of tokens beside the scores.
std::vector<std::vector<std::string>> wordsFor(const Value& root, const Path& file);

/// A whole line becomes its words, or else its characters, whichever there are `length` of.
std::vector<std::string> tokensOfLength(const std::vector<std::string>& given, std::int64_t length,
                                        bool& isSpaced);

} // namespace loupe
