#pragma once

#include "core/text/input/text_file.h"

namespace loupe {

/// A file, or what "-" or a pipe holds, which can be read only once.
TextSource textSourceFor(const std::string& name, const Progress& progress);

/// The same, unless it names no file and reads like a sentence. It is then the text, and a warning says so.
TextSource fileOrSentence(const std::string& name, const Progress& progress,
                          std::vector<std::string>& warnings);

} // namespace loupe
