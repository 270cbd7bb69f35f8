#pragma once

#include "ui/checkpoint/checkpoint_session.h"
#include "ui/shell/page.h"

namespace loupe {

Export convertExport(const std::shared_ptr<const OpenedCheckpoints>& opened);
/// For a base and its adapter.
Export mergeExport(const std::shared_ptr<const OpenedCheckpoints>& opened);

/// A file name for what is exported from these.
QString exportStem(const OpenedCheckpoints& opened);

} // namespace loupe
