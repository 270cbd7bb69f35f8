#pragma once

#include "core/engine/importers/recorder.h"

namespace loupe {

/// nn.MultiheadAttention and nn.TransformerEncoderLayer have fused kernels, which a trace under no_grad
/// records and which have no derivative. This replaces such a call's arguments by its results, computed
/// with plain operators. False for any other operator.
bool expandFusedAttention(const std::string& op, torch::jit::Stack& stack, Recorder& recorder);

} // namespace loupe
