#pragma once

#include "core/base/file.h"

#include <span>
#include <vector>

namespace loupe {

/// The file to open for a model's folder, or a folder if it has a file for each Paddle variable or each of
/// DeepSpeed's ranks.
Path weightsIn(const Path& folder);

/// A PEFT adapter that lies beside a whole model's weights, and that transformers would load with them. Empty
/// if there is none.
Path adapterBeside(const Path& weights);

/// The files in a folder that are checkpoints, or are named like them, such as optimizer.pt. Sorted.
std::vector<Path> checkpointFilesIn(const Path& folder);

/// What may be, by its name, more networks of the model whose `weights` were found in a folder: Accelerate's
/// model_1.safetensors, a head in a file of its own, a module of sentence-transformers, a second adapter.
/// Sorted.
std::vector<Path> otherWeightsBeside(const Path& weights);

/// Whether a file's name is of what trainers save beside the weights.
bool isTrainingFile(const std::string& name);

/// Whether it is one step of a run with DeepSpeed.
bool isDeepSpeedFolder(const Path& folder);

/// The step that the file "latest" names. Empty if there is none.
Path latestDeepSpeedStep(const Path& folder);

/// The names under which libraries save a model, best first.
std::span<const char* const> usualWeightFiles();

} // namespace loupe
