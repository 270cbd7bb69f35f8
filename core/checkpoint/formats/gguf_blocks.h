#pragma once

#include <cstdint>
#include <string_view>

namespace loupe {

/// One of GGUF's ways to store a run of values in a few bits each.
struct BlockType {
    std::uint32_t code;
    std::string_view name;
    int values;
    int bytes;
    void (*decode)(const std::uint8_t* block, float* out);
};

/// Null for an unknown code.
const BlockType* findBlockType(std::uint32_t code);

} // namespace loupe
