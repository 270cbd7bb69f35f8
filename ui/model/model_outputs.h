#pragma once

#include "core/jobs/model/model_job.h"
#include "ui/shell/export.h"

namespace loupe {

class DifferenceList;
class GraphView;
class TensorPane;

/// Each takes what is on show when it is chosen.
std::vector<Export> modelExports(const ModelResult& result, const GraphView& view,
                                 const DifferenceList& differences, TensorPane& pane);

/// The request with the modules that the user has opened.
ModelRequest requestOnShow(const ModelResult& result, const GraphView& view);

} // namespace loupe
