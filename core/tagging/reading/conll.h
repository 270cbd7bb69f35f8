#pragma once

#include "core/base/assumptions.h"
#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/tagging/tagged_text.h"
#include "core/text/input/text_file.h"

namespace loupe {

/// A token on each line, with the gold and the predicted tag in the last two columns, or only the predicted
/// in the last. With `gold`, the last column of each file is taken.
TaggedText readConll(const TextSource& source, const std::optional<TextSource>& gold,
                     Assumptions& assumptions, const Progress& progress = {});

/// By its name, or its first lines. It never throws.
bool looksLikeConll(const Path& path);

} // namespace loupe
