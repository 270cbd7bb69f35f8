#pragma once

#include "core/tensor/value.h"

namespace loupe {

/// "O,B-PER,I-PER", or a file: a tag on each line, with or without its id, or JSON such as a config with
/// id2label.
std::vector<std::string> readTagList(const std::string& listOrFile);

/// A list of names, or a dict from ids to names or the other way round. Empty if the value is none of those.
std::vector<std::string> numberedNamesIn(const Value& value);

} // namespace loupe
