#pragma once

#include "core/jobs/drawing_file.h"
#include "core/jobs/model/model_job.h"
#include "core/jobs/model/scene.h"

namespace loupe {

/// As the request asks, and open down to the first mark. Throws if it names no module.
Folding foldingFor(const ModelResult& result);

GraphScene sceneOf(const ModelResult& result, const Folding& folding);

/// On white, for print. It needs a QGuiApplication, for its fonts.
void writeFigure(const GraphScene& scene, const Path& output);

} // namespace loupe
