#pragma once

#include "core/text/input/corpus.h"

namespace loupe {

/// A sentence that names the line from which a text evidently matches another line of the reference than its
/// own. Empty if there is none. The two may differ in length.
std::string describeSlip(const NamedText& text, const NamedText& reference);

} // namespace loupe
