#pragma once

#include "core/checkpoint/checkpoint.h"

namespace loupe {

/// What LoRA adds to one module's weight: scale · up · down.
struct LowRankUpdate {
    std::string module;     ///< as the base names it
    SharedTensor down;      ///< lora_A: [rank, inputs], and a convolution's kernel
    SharedTensor up;        ///< lora_B: [outputs, rank]
    SharedTensor bias;      ///< may be null
    SharedTensor magnitude; ///< DoRA's; may be null
    double scale = 1;
    bool isEmbedding = false;

    std::int64_t rank() const { return down->shape[0]; }
};

/// A LoRA adapter as PEFT saves it.
struct Adapter {
    Path path;
    Path config;
    std::vector<Path> files; ///< both, and any shards
    std::vector<LowRankUpdate> updates;
    /// Whole tensors that take the place of the base's, under the base's names: heads, biases, embeddings.
    std::vector<NamedTensor> replacements;
    std::vector<std::string> newModules; ///< those that the base need not have
    bool statesTransposed = false;       ///< fan_in_fan_out
    std::string baseName;
};

/// What PEFT puts before every key.
inline constexpr std::string_view kPeftPrefix = "base_model.model.";

/// Whether it is an adapter alone, of any kind, and so means nothing without its base.
bool isAdapter(const Checkpoint& checkpoint);

/// Throws, by name, for any setting or tensor that is not applied.
Adapter readAdapter(const Checkpoint& checkpoint);

} // namespace loupe
