#pragma once

#include "core/image/qt/overlay.h"
#include "ui/saliency/saliency_maps.h"
#include "ui/shell/page.h"

namespace loupe {

std::vector<Export> saliencyExports(const std::shared_ptr<const SaliencyMaps::Result>& result,
                                    const OverlayStyle& style);
/// One that makes the map on show, and saves it.
SaliencyRequest requestOf(const SaliencyMaps::Result& result, const OverlayStyle& style);

} // namespace loupe
