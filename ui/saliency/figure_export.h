#pragma once

#include "core/jobs/saliency/saliency_figure.h"
#include "ui/shell/export.h"

namespace loupe {

/// What a figure may be made of.
struct FigureOffer {
    QStringList pictures; ///< the first of them are taken
    int usualRows = 1;
    std::vector<SaliencyResult> models;
    std::vector<SaliencyOptions> onShow; ///< the columns that are ticked at first
    OverlayStyle style;
};

/// It asks how many pictures, and which methods.
Export figureExport(const std::function<FigureOffer()>& offer);

} // namespace loupe
