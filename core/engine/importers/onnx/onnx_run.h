#pragma once

#include "core/checkpoint/formats/onnx_model.h"
#include "core/engine/importers/recorder.h"

namespace loupe {

using OnnxValues = std::map<std::string, at::Tensor>;

/// Those that an output depends on, in their order.
std::vector<const OnnxNode*> neededNodes(const OnnxGraph& graph);

/// Throws for the first that has no operator here, so that no weights are read in vain.
void refuseUnknownOperators(const std::vector<const OnnxNode*>& nodes, std::int64_t opset);

/// Those that the needed nodes read.
OnnxValues readInitializers(const OnnxGraph& graph, at::Device device, const Progress& progress);

/// `values` has the initializers and the inputs. With a `bakedBatch` above 1, the graph is for a batch of
/// that size and is run on one input.
std::vector<at::Tensor> runOnnxModel(const OnnxModel& model, OnnxValues values, std::int64_t bakedBatch,
                                     Recorder& recorder);

} // namespace loupe
