#pragma once

#include "core/jobs/workspace/document.h"

namespace loupe {

class TextSession;

/// Of the page's three sources of text, the one that is on show.
Document documentOf(const TextSession& session);
void resumeIn(TextSession& session, const Document& document);

} // namespace loupe
