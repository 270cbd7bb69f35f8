#pragma once

#include "core/jobs/saliency/saliency_job.h"

namespace loupe {

struct FigureColumn {
    SaliencyResult loaded;
    SaliencyOptions options;
};

inline constexpr std::size_t kMostFigureRows = 100;

/// Throws if it could not be written: by its name, or for so many pictures.
void checkFigure(const Path& output, std::size_t pictures);

/// A row for each picture: the photo, then each column's map over it. It needs a QGuiApplication.
void writeSaliencyFigure(const std::vector<std::string>& pictures, const std::vector<FigureColumn>& columns,
                         const OverlayStyle& style, const Path& output, const Progress& progress);

} // namespace loupe
