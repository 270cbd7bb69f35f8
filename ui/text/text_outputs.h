#pragma once

#include "ui/text/text_explorer.h"
#include "ui/text/text_session.h"

namespace loupe {

/// Those of the scores. The session must have a comparison.
std::vector<Export> scoreExports(const TextSession& session, const TextFocus& focus);

} // namespace loupe
