#pragma once

#include "core/text/input/text_file.h"

namespace loupe {

/// A source for a path, or with the content of standard input ("-") or of a pipe, which can be read only
/// once.
TextSource textSourceFor(const std::string& argument);

} // namespace loupe
