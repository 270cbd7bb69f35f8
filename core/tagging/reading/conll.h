#pragma once

#include "core/base/progress.h"
#include "core/tagging/reading/stored_tags.h"

namespace loupe {

/// A token on each line, as in CoNLL's formats and in tables; or a table with a sentence's lists in each row.
StoredTags readConll(std::string_view text, TagWish wish, Assumptions& assumptions, const Progress& progress);

} // namespace loupe
