#pragma once

#include <cstdint>

namespace loupe {

enum class StoredType { Float32, BFloat16, Float16 };

/// out = input · weightsᵀ in float32, with the weights as the file has them: a row for each output, in their
/// own type. Nothing is packed, so a model starts at once and is in memory once.
struct StoredProduct {
    enum class Registers { Widest, Narrow, Portable };

    const float* input;  ///< [rows, depth]
    const void* weights; ///< [width, depth]
    StoredType type;
    const float* bias; ///< may be null
    float* out;        ///< [rows, width]
    std::int64_t rows;
    std::int64_t depth;
    std::int64_t width;
    Registers registers = Registers::Widest;
};

/// Columns are best shared among threads in multiples of this.
inline constexpr std::int64_t kStoredProductColumns = 12;

/// Computes these columns of every row.
void multiplyStored(const StoredProduct& product, std::int64_t firstColumn, std::int64_t endColumn);

} // namespace loupe
