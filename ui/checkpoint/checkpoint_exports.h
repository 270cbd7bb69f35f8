#pragma once

#include "ui/checkpoint/checkpoint_session.h"
#include "ui/shell/page.h"
#include "ui/tensor/tensor_pane.h"

namespace loupe {

Export convertExport(const std::shared_ptr<const OpenedCheckpoints>& opened);
Export averageExport(const std::shared_ptr<const OpenedCheckpoints>& opened);
/// Of the tensor on show, if there is one.
std::vector<Export> tensorExports(const TensorPane& pane);

/// A file name for what is exported from these.
QString exportStem(const OpenedCheckpoints& opened);

} // namespace loupe
