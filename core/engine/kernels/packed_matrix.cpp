#include "core/engine/kernels/packed_matrix.h"

#include "core/base/vectorised.h"
#include "core/engine/kernels/intra_op.h"
#include "core/engine/kernels/reused_buffers.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <vector>

namespace loupe {
namespace {

/// A block of a panel stays in cache while every row passes over it.
constexpr std::int64_t kBlockDepth = 256;
constexpr std::int64_t kRows = PackedMatrix::kTileRows;

using Floats8 = float __attribute__((vector_size(32), aligned(4), may_alias));
using Floats16 = float __attribute__((vector_size(64), aligned(4), may_alias));

struct Product {
    std::span<const float* const> sources;
    std::int64_t parts;
    std::int64_t depth;
    std::int64_t panels;
    const float* weights;
    float* out;
    std::int64_t pitch;
};

/// Six rows by a panel's width, summed in registers over a block of the depth.
template <class Vector, int kVectors>
[[gnu::always_inline]] inline void multiplyTile(const Product& job, const float* const* sources,
                                                std::int64_t part, std::int64_t offset, std::int64_t depth,
                                                const Vector* weights, float* out) {
    const std::int64_t partDepth = job.depth / job.parts;
    const bool continues = part > 0 || offset > 0;
    Vector sums[kRows][kVectors];
#pragma GCC unroll 24
    for (int cell = 0; cell < kRows * kVectors; ++cell) {
        sums[cell / kVectors][cell % kVectors] =
            continues ? reinterpret_cast<const Vector*>(out + (cell / kVectors * job.pitch))[cell % kVectors]
                      : Vector{};
    }
    for (; depth > 0; ++part, offset = 0) {
        const float* rows[kRows];
#pragma GCC unroll 6
        for (int row = 0; row < kRows; ++row) {
            rows[row] = sources[(row * job.parts) + part];
        }
        const std::int64_t end = std::min(partDepth, offset + depth);
        depth -= end - offset;
#pragma GCC unroll 4
        for (std::int64_t k = offset; k < end; ++k, weights += kVectors) {
#pragma GCC unroll 24
            for (int cell = 0; cell < kRows * kVectors; ++cell) {
                sums[cell / kVectors][cell % kVectors] += rows[cell / kVectors][k] * weights[cell % kVectors];
            }
        }
    }
#pragma GCC unroll 24
    for (int cell = 0; cell < kRows * kVectors; ++cell) {
        reinterpret_cast<Vector*>(out + (cell / kVectors * job.pitch))[cell % kVectors] =
            sums[cell / kVectors][cell % kVectors];
    }
}

template <class Vector, int kVectors>
[[gnu::always_inline]] inline void multiplyPanels(const Product& job) {
    constexpr std::int64_t kWidth = kVectors * sizeof(Vector) / sizeof(float);
    const std::int64_t partDepth = job.depth / job.parts;
    const std::int64_t tiles = std::ssize(job.sources) / job.parts / kRows;
    for (std::int64_t panel = 0; panel < job.panels; ++panel) {
        for (std::int64_t first = 0; first < job.depth; first += kBlockDepth) {
            const std::int64_t depth = std::min(kBlockDepth, job.depth - first);
            const float* block = job.weights + (((panel * job.depth) + first) * kWidth);
            const std::int64_t share = depth * kWidth / tiles;
            for (std::int64_t tile = 0; tile < tiles; ++tile) {
                for (std::int64_t ahead = 0; ahead < share;
                     ahead += 16) { // the next block, a little with each tile
                    __builtin_prefetch(block + (depth * kWidth) + (tile * share) + ahead, 0, 2);
                }
                multiplyTile<Vector, kVectors>(job, job.sources.data() + (tile * kRows * job.parts),
                                               first / partDepth, first % partDepth, depth,
                                               reinterpret_cast<const Vector*>(block),
                                               job.out + (tile * kRows * job.pitch) + (panel * kWidth));
            }
        }
    }
}

[[gnu::always_inline]] inline void multiplyAtWidth(const Product& job, std::int64_t panelWidth) {
    if (panelWidth == 16) {
        multiplyPanels<Floats8, 2>(job);
    } else if (panelWidth == 32) {
        multiplyPanels<Floats16, 2>(job);
    } else {
        multiplyPanels<Floats16, 4>(job);
    }
}

#ifdef __x86_64__
[[gnu::target("avx512f,fma")]] void multiplyWithAvx512(const Product& job, std::int64_t panelWidth) {
    multiplyAtWidth(job, panelWidth);
}

[[gnu::target("avx2,fma")]] void multiplyWithAvx2(const Product& job) {
    multiplyPanels<Floats8, 2>(job);
}
#endif

bool hasWideRegisters() {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f");
#else
    return false;
#endif
}

void multiplyHere(const Product& job, std::int64_t panelWidth) {
#ifdef __x86_64__
    if (hasWideRegisters()) {
        return multiplyWithAvx512(job, panelWidth);
    }
    if (panelWidth == 16 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return multiplyWithAvx2(job);
    }
#endif
    multiplyAtWidth(job, panelWidth);
}

std::shared_ptr<float> alignedFloats(std::int64_t count) {
    return {static_cast<float*>(allocateAligned(count * sizeof(float))), std::free};
}

} // namespace

PackedMatrix::PackedMatrix(std::int64_t depth, std::int64_t width, std::int64_t parts, bool isWide)
    : m_depth(depth), m_width(width), m_parts(parts), m_panelWidth(!isWide                 ? 16
                                                                   : (width - 1) % 64 < 32 ? 32
                                                                                           : 64),
      m_panels((width + m_panelWidth - 1) / m_panelWidth),
      m_values(alignedFloats(m_panels * m_panelWidth * depth)) {}

PackedMatrix::PackedMatrix(const float* values, std::int64_t depth, std::int64_t width,
                           std::int64_t depthStride, std::int64_t widthStride, std::int64_t parts,
                           Registers registers)
    : PackedMatrix(depth, width, parts,
                   registers == Registers::Wide || (registers == Registers::Widest && hasWideRegisters())) {
    shareIntraOp(m_panels, 4, [&](std::int64_t firstPanel, std::int64_t endPanel) {
        float* next = m_values.get() + (firstPanel * depth * m_panelWidth);
        for (std::int64_t first = firstPanel * m_panelWidth; first < endPanel * m_panelWidth;
             first += m_panelWidth) {
            const std::int64_t count = std::min(m_panelWidth, width - first);
            for (std::int64_t k = 0; k < depth; ++k, next += m_panelWidth) {
                for (std::int64_t column = 0; column < count; ++column) {
                    next[column] = values[(k * depthStride) + ((first + column) * widthStride)];
                }
                std::fill(next + count, next + m_panelWidth, 0.0F);
            }
        }
    });
}

PackedMatrix PackedMatrix::transposed() const {
    PackedMatrix turned(m_width, m_depth, 1, m_panelWidth > 16);
    shareIntraOp(turned.m_panels, 4, [&](std::int64_t firstPanel, std::int64_t endPanel) {
        float* next = turned.m_values.get() + (firstPanel * m_width * turned.m_panelWidth);
        for (std::int64_t first = firstPanel * turned.m_panelWidth; first < endPanel * turned.m_panelWidth;
             first += turned.m_panelWidth) {
            const std::int64_t count = std::min(turned.m_panelWidth, m_depth - first);
            for (std::int64_t column = 0; column < m_width; ++column, next += turned.m_panelWidth) {
                const float* values = m_values.get() +
                                      (((column / m_panelWidth * m_depth) + first) * m_panelWidth) +
                                      (column % m_panelWidth);
                for (std::int64_t k = 0; k < count; ++k) {
                    next[k] = values[k * m_panelWidth];
                }
                std::fill(next + count, next + turned.m_panelWidth, 0.0F);
            }
        }
    });
    return turned;
}

PackedMatrix PackedMatrix::inParts(std::int64_t parts) const {
    PackedMatrix regrouped = *this;
    regrouped.m_parts = parts;
    return regrouped;
}

void PackedMatrix::multiplyInto(float* product, std::span<const float* const> sources) const {
    thread_local std::vector<const float*> wholeTiles;
    wholeTiles.assign(sources.begin(), sources.end());
    wholeTiles.resize(rowsInWholeTiles(sources) * m_parts, sources.front());
    multiplyHere({wholeTiles, m_parts, m_depth, m_panels, m_values.get(), product, pitch()}, m_panelWidth);
}

const float* PackedMatrix::multiply(std::span<const float* const> sources) const {
    thread_local std::shared_ptr<float> product;
    thread_local std::int64_t room = 0;
    if (const std::int64_t needed = rowsInWholeTiles(sources) * pitch(); room < needed) {
        product = alignedFloats(needed);
        room = needed;
    }
    multiplyInto(product.get(), sources);
    return product.get();
}

LOUPE_VECTORISED void finishRow(const float* product, const float* bias, const float* shortcut,
                                bool rectifies, std::int64_t width, float* out) {
    const float least = rectifies ? 0 : -std::numeric_limits<float>::infinity();
#pragma omp simd
    for (std::int64_t at = 0; at < width; ++at) {
        const float sum =
            product[at] + (bias != nullptr ? bias[at] : 0) + (shortcut != nullptr ? shortcut[at] : 0);
        out[at] = sum < least ? least : sum;
    }
}

LOUPE_VECTORISED void addRow(const float* row, std::int64_t width, float* sum) {
#pragma omp simd
    for (std::int64_t at = 0; at < width; ++at) {
        sum[at] += row[at];
    }
}

LOUPE_VECTORISED void gateRow(const float* gradient, const float* outputs, std::int64_t width, float* out) {
#pragma omp simd
    for (std::int64_t at = 0; at < width; ++at) {
        const float passed = gradient[at];
        out[at] = outputs[at] <= 0 ? 0 : passed;
    }
}

} // namespace loupe
