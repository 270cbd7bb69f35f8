#pragma once

#include <cstdint>

namespace loupe {

// GGUF's types that store a few values at a time as a point of a fixed lattice. Each decodes 256 values.
void decodeIq1S(const std::uint8_t* block, float* out);
void decodeIq1M(const std::uint8_t* block, float* out);
void decodeIq2Xxs(const std::uint8_t* block, float* out);
void decodeIq2Xs(const std::uint8_t* block, float* out);
void decodeIq2S(const std::uint8_t* block, float* out);
void decodeIq3Xxs(const std::uint8_t* block, float* out);
void decodeIq3S(const std::uint8_t* block, float* out);

} // namespace loupe
