#pragma once

#include "core/jobs/workspace/document.h"
#include "ui/shell/export.h"

namespace loupe {

/// Where there are several documents, it asks which of them to save.
Export workspaceExport(const std::vector<Document>& documents, const QString& suggestedName);

} // namespace loupe
