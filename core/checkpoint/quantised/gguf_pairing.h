#pragma once

#include "core/checkpoint/checkpoint.h"

namespace loupe {

struct GgufAsSource {
    std::vector<NamedTensor> tensors;  ///< under the source's names, where it has them
    std::vector<std::string> ownNames; ///< for each of those
    std::vector<std::size_t> places;   ///< in the GGUF's list, where all of a layer's experts are one tensor
    std::string warning;
};

/// A GGUF's tensors as they were before llama.cpp's converter renamed them, interleaved the rows of Q and K,
/// stacked the experts and added one to Gemma's norms. Those of an unknown architecture stay as they are.
GgufAsSource asSourceWeights(const Checkpoint& gguf, const std::vector<NamedTensor>& source);

} // namespace loupe
