#pragma once

#include "core/engine/architectures/text/model_folder.h"
#include "core/engine/decoding/decoder.h"

namespace loupe {

Decoder buildGpt2(ModelFolder& model);
/// `start` is the decoder's first token, or none if the generation config does not tell.
Decoder buildT5(ModelFolder& model, TokenId start);

// See buildWholeTextModel().
Graph buildWholeGpt2(ModelFolder& model);
Graph buildWholeT5(ModelFolder& model);

} // namespace loupe
