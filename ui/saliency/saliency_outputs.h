#pragma once

#include "core/io/overlay.h"
#include "ui/saliency/saliency_session.h"
#include "ui/shell/page.h"

namespace loupe {

std::vector<Export> saliencyExports(const std::shared_ptr<const SaliencySession::Result>& result,
                                    const OverlayStyle& style);
QStringList saliencyCommandLine(const SaliencySession::Result& result, const OverlayStyle& style);

} // namespace loupe
