// MXFP4 and NVFP4: two floats to a byte, the first in its low half, and a scale for each block.

#include "core/checkpoint/quantised/packed_weights.h"
#include "core/checkpoint/quantised/patch.h"

namespace loupe {
namespace {

struct FourBitFloats {
    Shape shape;
    SharedTensor codes;
    SharedTensor scales; ///< bytes stand for powers of two
    SharedTensor divisor;

    void operator()(const Box& box, float* out) const {
        const StoredTensor codeRow = asRow(*codes);
        const StoredTensor scaleRow = asRow(*scales);
        const std::int64_t blockSize = elementCount(shape) / scales->elementCount();
        const float common = divisor ? static_cast<float>(readNumbers(*divisor).front()) : 1;
        forEachRunInBox(shape, box, [&](std::int64_t first, std::int64_t count) {
            const IndexSpan run{first, first + count - 1};
            const Patch<std::uint8_t> bytes(codeRow, {0, 0}, run.inGroupsOf(2));
            const Patch<float> stored(scaleRow, {0, 0}, run.inGroupsOf(blockSize));
            float scale = 0;
            for (std::int64_t at = first; at <= run.last; ++at) {
                if (at == first || at % blockSize == 0) {
                    scale = stored(0, at / blockSize);
                    scale = scales->dtype == DType::UInt8 ? std::ldexp(1.0F, static_cast<int>(scale) - 127)
                                                          : scale / common;
                }
                *out++ = kFourBitFloats[bytes(0, at / 2) >> (at % 2 * 4) & 15U] * scale;
            }
        });
    }
};

/// [..., blocks, 16] bytes and [..., blocks] exponents.
std::optional<Unpacked> unpackMxBlocks(const SharedTensor& codes, const SharedTensor& scales) {
    constexpr std::int64_t kBlock = 32;
    if (!codes || !scales || codes->dtype != DType::UInt8 || scales->dtype != DType::UInt8 ||
        scales->shape.empty()) {
        return std::nullopt;
    }
    Shape shape = scales->shape;
    shape.push_back(kBlock / 2);
    if (codes->shape != shape) {
        return std::nullopt;
    }
    shape.pop_back();
    shape.back() *= kBlock;
    return Unpacked{shape, "mxfp4", FourBitFloats{shape, codes, scales, nullptr}};
}

} // namespace

std::optional<Unpacked> unpackMxfp4(LayerParts& parts) {
    const SharedTensor codes = parts.take(".blocks");
    return unpackMxBlocks(codes, parts.take(".scales"));
}

std::optional<Unpacked> unpackMxfp4Experts(LayerParts& parts) {
    const SharedTensor codes = parts.take("_blocks");
    auto unpacked = unpackMxBlocks(codes, parts.take("_scales"));
    // The plain model keeps each expert as [inputs, outputs].
    return unpacked && unpacked->shape.size() == 3 ? withLastAxesSwapped(*unpacked) : unpacked;
}

std::optional<Unpacked> unpackCompressedFloats(LayerParts& parts) {
    const SharedTensor codes = parts.take("weight_packed");
    const SharedTensor scales = parts.take("weight_scale");
    const SharedTensor divisor = parts.take("weight_global_scale");
    const bool isMx = isMatrixOf(scales, DType::UInt8) && !divisor;
    const bool isNv = isMatrixOf(scales, DType::Float8E4M3) && divisor && divisor->elementCount() == 1;
    if (!isMatrixOf(codes, DType::UInt8) || (!isMx && !isNv) || parts.take("weight_zero_point")) {
        return std::nullopt;
    }
    const Shape shape{codes->shape[0], 2 * codes->shape[1]};
    if (shape != Shape{scales->shape[0], scales->shape[1] * (isMx ? 32 : 16)}) {
        return std::nullopt;
    }
    return Unpacked{shape, isMx ? "mxfp4" : "nvfp4", FourBitFloats{shape, codes, scales, divisor}};
}

} // namespace loupe
