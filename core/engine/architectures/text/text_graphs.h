#pragma once

#include "core/engine/architectures/text/family.h"
#include "core/engine/decoding/decoder.h"
#include "core/engine/graph/text_network.h"

namespace loupe {

// The graphs that a family's parts are put together into. They share their weights.

TextNetwork writeTextNetwork(ModelFolder& model, Family& family);
/// With a cache, to write token by token.
Decoder writeDecoder(ModelFolder& model, Family& family);
/// From the ids to the logits, as transformers' forward() runs it.
Graph writeForward(ModelFolder& model, Family& family);

} // namespace loupe
