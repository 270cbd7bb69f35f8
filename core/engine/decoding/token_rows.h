#pragma once

#include "core/engine/graph/interpreter.h"
#include "core/tokenizer/vocabulary.h"

namespace loupe {

using TokenRows = std::vector<std::vector<TokenId>>;

/// The inputs that every text model has: "ids", and "ids_mask" of ones and zeros.
NamedValues paddedInputs(const TokenRows& rows, bool padsLeft, at::Device device);

} // namespace loupe
