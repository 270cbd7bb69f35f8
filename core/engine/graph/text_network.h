#pragma once

#include "core/engine/graph/graph.h"
#include "core/engine/graph/text_landmarks.h"

namespace loupe {

inline constexpr const char* kHidden = "hidden";

/// A text model that reads all its tokens at once. The head is apart, since logits for every step of a long
/// text would take more memory than all else, and so that it can read any block's output.
struct TextNetwork {
    /// From "ids" and "ids_mask", and after an encoder "decoder_ids" and "decoder_mask", to kHidden.
    Graph body;
    /// From kHidden, [..., width], to kLogits.
    Graph head;
    TextLandmarks landmarks;
    at::Device device = at::kCPU;
};

} // namespace loupe
