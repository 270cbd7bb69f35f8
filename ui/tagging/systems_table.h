#pragma once

#include "ui/tagging/tagging_session.h"

#include <QWidget>

namespace loupe {

/// Several files' scores side by side, with the verdict. Choosing one shows its sentences. Hidden for a
/// single file.
QWidget* makeSystemsTable(TaggingSession& session);

} // namespace loupe
