#pragma once

#include "core/batch/batch.h"

namespace loupe {

/// What each of a row's cells adds to its text, with the spaces that the vocabulary's marks stand for. A
/// character whose bytes lie in several cells is whole in the last. Without a vocabulary they are numbers.
std::vector<std::string> readableTokens(const Batch& batch, std::int64_t row);

} // namespace loupe
