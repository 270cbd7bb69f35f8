#pragma once

#include "core/batch/batch.h"

#include <set>

namespace loupe {

/// The tokens that end a text or a turn of a chat.
std::set<std::int64_t> endTokensIn(const Vocabulary& vocabulary);

/// The vocabulary's. Without one it is the pad id, if the texts themselves end with it.
std::set<std::int64_t> endTokensOf(const Batch& batch, bool onePadIsToken);

/// A line break or a space, as a vocabulary spells it.
bool isBlankToken(std::string_view spelt);

} // namespace loupe
