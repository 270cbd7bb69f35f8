#pragma once

#include "core/text/input/text_file.h"

namespace loupe {

/// A file, or what "-" or a pipe holds, which can be read only once.
TextSource textSourceFor(const std::string& name, const Progress& progress);

} // namespace loupe
