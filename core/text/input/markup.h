#pragma once

#include "core/text/input/text_file.h"

namespace loupe {

/// It opens with a tag, and has <seg> elements.
bool isTestSetMarkup(std::string_view text);

/// WMT's SGML and XML, and mteval's. A row is a document's segment, under the id "DOCUMENT/SEGMENT". Its
/// columns are the source, the references, each system, and what the document's attributes say.
void readMarkup(std::string_view text, TextFile& file, const Progress& progress);

} // namespace loupe
