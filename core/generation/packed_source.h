#pragma once

#include "core/generation/text_families.h"
#include "core/protocol/message.h"

namespace loupe {

LOUPE_PACKED(TextModelSource, model, adapter)

} // namespace loupe
