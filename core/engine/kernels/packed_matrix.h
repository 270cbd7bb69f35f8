#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace loupe {

/// Weights [depth, width], laid out once for the processor's vector registers.
///
/// A row of the other factor is not a run of memory but several parts, each given by a pointer. A convolution
/// points at the pixels under its kernel, wherever they lie, and so copies nothing.
class PackedMatrix {
public:
    static constexpr std::int64_t kTileRows = 6;
    /// The weights are read once for each call, so it pays to pass this many.
    static constexpr std::int64_t kMostRows = 17 * kTileRows;

    enum class Registers { Widest, Narrow, Wide };

    /// Element (k, n) is at `values[k * depthStride + n * widthStride]`. A row has `parts` parts of equal
    /// depth.
    PackedMatrix(const float* values, std::int64_t depth, std::int64_t width, std::int64_t depthStride,
                 std::int64_t widthStride, std::int64_t parts, Registers registers = Registers::Widest);

    std::int64_t width() const { return m_width; }
    std::int64_t parts() const { return m_parts; }
    /// Between the rows of a product.
    std::int64_t pitch() const { return (m_panels * m_panelWidth) + 16; }

    /// In one part, for the same registers.
    PackedMatrix transposed() const;

    /// The same weights, for rows that come in another number of parts.
    PackedMatrix inParts(std::int64_t parts) const;

    /// `sources` has the parts of each row in turn. The product lasts until this thread's next call.
    const float* multiply(std::span<const float* const> sources) const;
    /// `product` has room for whole tiles of rows.
    void multiplyInto(float* product, std::span<const float* const> sources) const;

private:
    std::int64_t rowsInWholeTiles(std::span<const float* const> sources) const {
        return ((std::ssize(sources) / m_parts) + kTileRows - 1) / kTileRows * kTileRows;
    }

    PackedMatrix(std::int64_t depth, std::int64_t width, std::int64_t parts, bool isWide);

    std::int64_t m_depth;
    std::int64_t m_width;
    std::int64_t m_parts;
    std::int64_t m_panelWidth;
    std::int64_t m_panels;
    std::shared_ptr<float> m_values; ///< [panel, depth, panel width]
};

/// out = product + bias + shortcut, and with `rectifies` its ReLU. The two terms may be null.
void finishRow(const float* product, const float* bias, const float* shortcut, bool rectifies,
               std::int64_t width, float* out);
void addRow(const float* row, std::int64_t width, float* sum);
/// What a ReLU that gave `outputs` passes back.
void gateRow(const float* gradient, const float* outputs, std::int64_t width, float* out);

} // namespace loupe
