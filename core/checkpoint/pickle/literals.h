#pragma once

#include "core/checkpoint/pickle/opcodes.h"
#include "core/tensor/value.h"

namespace loupe {

/// Reads the number, string or bytes that an opcode pushes. Null if the opcode is of another kind.
Value* readPickleLiteral(Opcode opcode, ByteReader& reader, ValueArena& arena);

/// The argument of a text opcode, without its newline.
std::string readPickleLine(ByteReader& reader);

} // namespace loupe
