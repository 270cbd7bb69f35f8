#include "core/engine/kernels/stored_product.h"

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <array>

namespace loupe {
namespace {

/// A tile's weights are widened to this depth at most, and then stay in the first cache.
constexpr std::int64_t kDeepestTile = 1024;
/// So many rows of the input stay in the second.
constexpr std::int64_t kRowsInCache = 128;

using Four = float __attribute__((vector_size(16), aligned(4), may_alias));

// What differs between processors: the registers, how many sums they hold, and how narrow floats are widened.
// Vectors pass by reference, since the callers are compiled for any processor until they are inlined.

struct PortableLanes {
    using Vector = Four;
    static constexpr int kColumns = 4;
    static constexpr int kRows = 2;

    template <class Weight>
    static void load(Vector& into, const Weight* from) {
        into = Vector{from[0], from[1], from[2], from[3]};
    }
    static void fold(Four& into, const Vector& sums) { into = sums; }
};

#ifdef __x86_64__
struct Avx2Lanes {
    using Vector = float __attribute__((vector_size(32), aligned(4), may_alias));
    static constexpr int kColumns = 4;
    static constexpr int kRows = 3;

    static void load(Vector& into, const float* from) { into = *reinterpret_cast<const Vector*>(from); }
    [[gnu::target("avx2")]] static void load(Vector& into, const c10::BFloat16* from) {
        const __m128i narrow = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
        into = _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(narrow), 16));
    }
    [[gnu::target("avx2,f16c")]] static void load(Vector& into, const c10::Half* from) {
        into = _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
    }
    static void fold(Four& into, const Vector& sums) {
        into =
            __builtin_shufflevector(sums, sums, 0, 1, 2, 3) + __builtin_shufflevector(sums, sums, 4, 5, 6, 7);
    }
};

struct Avx512Lanes {
    using Vector = float __attribute__((vector_size(64), aligned(4), may_alias));
    static constexpr int kColumns = 6;
    static constexpr int kRows = 4;
    /// GCC warns of an undefined value inside the instructions' plain forms.
    static constexpr __mmask16 kAll = 0xFFFF;

    static void load(Vector& into, const float* from) { into = *reinterpret_cast<const Vector*>(from); }
    [[gnu::target("avx512f")]] static void load(Vector& into, const c10::BFloat16* from) {
        const __m256i narrow = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
        into =
            _mm512_castsi512_ps(_mm512_maskz_slli_epi32(kAll, _mm512_maskz_cvtepu16_epi32(kAll, narrow), 16));
    }
    [[gnu::target("avx512f")]] static void load(Vector& into, const c10::Half* from) {
        into = _mm512_maskz_cvtph_ps(kAll, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
    }
    static void fold(Four& into, const Vector& sums) {
        const Avx2Lanes::Vector half = __builtin_shufflevector(sums, sums, 0, 1, 2, 3, 4, 5, 6, 7) +
                                       __builtin_shufflevector(sums, sums, 8, 9, 10, 11, 12, 13, 14, 15);
        Avx2Lanes::fold(into, half);
    }
};
#endif

/// A few rows of the input and a few of the weights, over a stretch of the depth.
template <class Weight>
struct DotTile {
    const float* input;
    std::int64_t inputPitch;
    const Weight* weights;
    std::int64_t weightPitch;
    std::int64_t depth; ///< in whole vectors
    float* out;         ///< is added to
    std::int64_t outPitch;
    const char* upcoming;      ///< weights to fetch meanwhile,
    std::int64_t upcomingStep; ///< so many bytes for each vector of the depth
};

template <class Lanes, int kRows, int kColumns, class Weight>
void addDots(const DotTile<Weight>& tile) {
    using Vector = typename Lanes::Vector;
    constexpr std::int64_t kLanes = sizeof(Vector) / sizeof(float);
    constexpr std::int64_t kCacheLine = 64;
    Vector sums[kRows][kColumns] = {};
    const char* upcoming = tile.upcoming;
    for (std::int64_t at = 0; at < tile.depth; at += kLanes, upcoming += tile.upcomingStep) {
        for (std::int64_t line = 0; line < tile.upcomingStep; line += kCacheLine) {
            __builtin_prefetch(upcoming + line, 0, 2);
        }
        Vector inputs[kRows];
#pragma GCC unroll 4
        for (int row = 0; row < kRows; ++row) {
            Lanes::load(inputs[row], tile.input + (row * tile.inputPitch) + at);
        }
#pragma GCC unroll 6
        for (int column = 0; column < kColumns; ++column) {
            Vector weights;
            Lanes::load(weights, tile.weights + (column * tile.weightPitch) + at);
#pragma GCC unroll 4
            for (int row = 0; row < kRows; ++row) {
                sums[row][column] += inputs[row] * weights;
            }
        }
    }
    // Four sums are reduced at a time, which takes a third of the shuffles.
    constexpr int kCells = kRows * kColumns;
#pragma GCC unroll 6
    for (int first = 0; first < kCells; first += 4) {
        const int end = std::min(first + 4, kCells);
        Four folded[4] = {};
#pragma GCC unroll 4
        for (int cell = first; cell < end; ++cell) {
            Lanes::fold(folded[cell - first], sums[cell / kColumns][cell % kColumns]);
        }
        const Four low = __builtin_shufflevector(folded[0], folded[1], 0, 4, 1, 5) +
                         __builtin_shufflevector(folded[0], folded[1], 2, 6, 3, 7);
        const Four high = __builtin_shufflevector(folded[2], folded[3], 0, 4, 1, 5) +
                          __builtin_shufflevector(folded[2], folded[3], 2, 6, 3, 7);
        const Four totals =
            __builtin_shufflevector(low, high, 0, 1, 4, 5) + __builtin_shufflevector(low, high, 2, 3, 6, 7);
#pragma GCC unroll 4
        for (int cell = first; cell < end; ++cell) {
            tile.out[(cell / kColumns * tile.outPitch) + (cell % kColumns)] += totals[cell - first];
        }
    }
}

/// Goes down the rows in tiles of `kRows`, and then in smaller ones.
template <class Lanes, int kRows, int kColumns, class Weight>
void addDotsOfRows(DotTile<Weight> tile, std::int64_t rows) {
    constexpr std::int64_t kLanes = sizeof(typename Lanes::Vector) / sizeof(float);
    for (; rows >= kRows; rows -= kRows) {
        addDots<Lanes, kRows, kColumns>(tile);
        tile.input += kRows * tile.inputPitch;
        tile.out += kRows * tile.outPitch;
        tile.upcoming += tile.upcomingStep * (tile.depth / kLanes);
    }
    if constexpr (kRows > 1) {
        addDotsOfRows<Lanes, kRows - 1, kColumns>(tile, rows);
    }
}

/// One tile's columns, for a block of rows.
template <class Lanes, int kColumns, class Weight>
void multiplyColumns(const StoredProduct& job, std::int64_t column, std::int64_t firstRow,
                     std::int64_t rows) {
    using Vector = typename Lanes::Vector;
    constexpr std::int64_t kLanes = sizeof(Vector) / sizeof(float);
    const Weight* weights = static_cast<const Weight*>(job.weights) + (column * job.depth);
    const float* input = job.input + (firstRow * job.depth);
    float* out = job.out + (firstRow * job.width) + column;
    const std::int64_t whole = job.depth / kLanes * kLanes;
    for (std::int64_t row = 0; row < rows; ++row) {
        for (int each = 0; each < kColumns; ++each) {
            float sum = job.bias == nullptr ? 0 : job.bias[column + each];
            for (std::int64_t at = whole; at < job.depth; ++at) {
                sum += input[(row * job.depth) + at] * static_cast<float>(weights[(each * job.depth) + at]);
            }
            out[(row * job.width) + each] = sum;
        }
    }

    const std::int64_t tiles = (rows + Lanes::kRows - 1) / Lanes::kRows;
    const std::int64_t step = kColumns * kLanes * static_cast<std::int64_t>(sizeof(Weight)) / tiles;
    const Weight* next = weights + (kColumns * job.depth);
    if (tiles == 1) {
        return addDotsOfRows<Lanes, Lanes::kRows, kColumns, Weight>(
            {input, job.depth, weights, job.depth, whole, out, job.width, reinterpret_cast<const char*>(next),
             step},
            rows);
    }
    // Several tiles read the same weights, so it pays to widen them once.
    alignas(64) std::array<float, kColumns * kDeepestTile> wide;
    const std::int64_t stretches = (whole + kDeepestTile - 1) / kDeepestTile;
    for (std::int64_t stretch = 0; stretch < stretches; ++stretch) {
        const std::int64_t first = whole / kLanes * stretch / stretches * kLanes;
        const std::int64_t depth = (whole / kLanes * (stretch + 1) / stretches * kLanes) - first;
        for (int each = 0; each < kColumns; ++each) {
            for (std::int64_t at = 0; at < depth; at += kLanes) {
                Lanes::load(*reinterpret_cast<Vector*>(&wide[(each * depth) + at]),
                            weights + (each * job.depth) + first + at);
            }
        }
        addDotsOfRows<Lanes, Lanes::kRows, kColumns, float>(
            {input + first, job.depth, wide.data(), depth, depth, out, job.width,
             reinterpret_cast<const char*>(next + (kColumns * first)), step},
            rows);
    }
}

template <class Lanes, class Weight>
void multiplyAs(const StoredProduct& job, std::int64_t firstColumn, std::int64_t endColumn) {
    const std::int64_t fitting = kRowsInCache * kDeepestTile / std::max(job.depth, kDeepestTile);
    const std::int64_t block = std::max<std::int64_t>(fitting / Lanes::kRows, 8) * Lanes::kRows;
    for (std::int64_t row = 0; row < job.rows; row += block) {
        const std::int64_t rows = std::min(block, job.rows - row);
        std::int64_t column = firstColumn;
        for (; column + Lanes::kColumns <= endColumn; column += Lanes::kColumns) {
            multiplyColumns<Lanes, Lanes::kColumns, Weight>(job, column, row, rows);
        }
        for (; column < endColumn; ++column) {
            multiplyColumns<Lanes, 1, Weight>(job, column, row, rows);
        }
    }
}

template <class Lanes>
void multiplyOn(const StoredProduct& job, std::int64_t firstColumn, std::int64_t endColumn) {
    if (job.type == StoredType::BFloat16) {
        multiplyAs<Lanes, c10::BFloat16>(job, firstColumn, endColumn);
    } else if (job.type == StoredType::Float16) {
        multiplyAs<Lanes, c10::Half>(job, firstColumn, endColumn);
    } else {
        multiplyAs<Lanes, float>(job, firstColumn, endColumn);
    }
}

#ifdef __x86_64__
[[gnu::target("avx512f,fma"), gnu::flatten]] void multiplyOnAvx512(const StoredProduct& job,
                                                                   std::int64_t first, std::int64_t end) {
    multiplyOn<Avx512Lanes>(job, first, end);
}

[[gnu::target("avx2,fma,f16c"), gnu::flatten]] void multiplyOnAvx2(const StoredProduct& job,
                                                                   std::int64_t first, std::int64_t end) {
    multiplyOn<Avx2Lanes>(job, first, end);
}
#endif

} // namespace

void multiplyStored(const StoredProduct& product, std::int64_t firstColumn, std::int64_t endColumn) {
#ifdef __x86_64__
    using enum StoredProduct::Registers;
    if (product.registers == Widest && __builtin_cpu_supports("avx512f")) {
        return multiplyOnAvx512(product, firstColumn, endColumn);
    }
    if (product.registers != Portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return multiplyOnAvx2(product, firstColumn, endColumn);
    }
#endif
    multiplyOn<PortableLanes>(product, firstColumn, endColumn);
}

} // namespace loupe
