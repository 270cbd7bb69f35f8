#pragma once

#include "ui/shell/export.h"
#include "ui/tensor/tensor_pane.h"

namespace loupe {

/// Of the tensor on show, if there is one.
std::vector<Export> tensorExports(const TensorPane& pane);

} // namespace loupe
