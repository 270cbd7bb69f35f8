#include "core/checkpoint/formats/gguf_blocks.h"

#include "core/checkpoint/formats/gguf_lattices.h"
#include "core/tensor/narrow_floats.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace loupe {
namespace {

using Packed = const std::uint8_t*;

float halfAt(Packed bytes) {
    return static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(bytes[0] | bytes[1] << 8U)));
}

/// Number `index` of some that have `Bits` bits. A run of `Run` bytes holds as many in its lowest bits, the
/// next as many in the bits above those, and so on.
template <unsigned Run, unsigned Bits>
int bitField(Packed bytes, unsigned index) {
    constexpr unsigned kInByte = 8 / Bits;
    return bytes[index / (Run * kInByte) * Run + index % Run] >> (index / Run % kInByte * Bits) &
           ((1U << Bits) - 1);
}

/// A block is `Groups` groups of `Size` values. `scaling(group)` gives a group's factor and what to add.
template <unsigned Groups, unsigned Size, class Scaling, class Level>
void expand(float* out, Scaling scaling, Level level) {
    for (unsigned group = 0; group < Groups; ++group) {
        const auto [factor, addend] = scaling(group);
        for (unsigned index = group * Size; index < (group + 1) * Size; ++index) {
            out[index] = factor * static_cast<float>(level(index)) + addend;
        }
    }
}

/// Q4_0, Q4_1, Q5_0 and Q5_1: a scale, perhaps a minimum, perhaps fifth bits, then nibbles.
template <bool HasMinimum, bool HasFifthBit>
void decodeSmall(Packed block, float* out) {
    const Packed high = block + (HasMinimum ? 4 : 2);
    const Packed low = high + (HasFifthBit ? 4 : 0);
    constexpr int kMiddle = HasFifthBit ? 16 : 8;
    expand<1, 32>(
        out, [&](unsigned) { return std::pair(halfAt(block), HasMinimum ? halfAt(block + 2) : 0.0F); },
        [&](unsigned at) {
            return bitField<16, 4>(low, at) + (HasFifthBit ? 16 * bitField<1, 1>(high, at) : 0) -
                   (HasMinimum ? 0 : kMiddle);
        });
}

void decodeQ8(Packed block, float* out) {
    expand<1, 32>(
        out, [&](unsigned) { return std::pair(halfAt(block), 0.0F); },
        [&](unsigned at) { return static_cast<std::int8_t>(block[2 + at]); });
}

/// 16 bytes of scales and minima, 64 of levels, then the factors of both.
void decodeQ2K(Packed block, float* out) {
    expand<16, 16>(
        out,
        [&](unsigned group) {
            return std::pair(halfAt(block + 80) * (block[group] & 15U),
                             -halfAt(block + 82) * (block[group] >> 4U));
        },
        [&](unsigned at) { return bitField<32, 2>(block + 16, at); });
}

/// 32 bytes of third bits, 64 of levels, 12 of six-bit scales, then their factor.
void decodeQ3K(Packed block, float* out) {
    expand<16, 16>(
        out,
        [&](unsigned group) {
            return std::pair(halfAt(block + 108) * (bitField<8, 4>(block + 96, group) +
                                                    16 * bitField<4, 2>(block + 104, group) - 32),
                             0.0F);
        },
        [&](unsigned at) { return bitField<32, 2>(block + 32, at) + 4 * bitField<32, 1>(block, at) - 4; });
}

/// Q4_K and Q5_K: two factors, 12 bytes of six-bit scales and minima, perhaps fifth bits, then nibbles.
template <bool HasFifthBit>
void decodeQ45K(Packed block, float* out) {
    const auto sixBits = [packed = block + 4](unsigned group, unsigned isMinimum) -> float {
        const unsigned own = packed[4 * isMinimum + group % 4];
        return group < 4 ? own & 63U : (packed[4 + group] >> (4 * isMinimum) & 15U) | (own >> 6U << 4U);
    };
    expand<8, 32>(
        out,
        [&](unsigned group) {
            return std::pair(halfAt(block) * sixBits(group, 0), -halfAt(block + 2) * sixBits(group, 1));
        },
        [&](unsigned at) {
            return bitField<32, 4>(block + (HasFifthBit ? 48 : 16), at) +
                   (HasFifthBit ? 16 * bitField<32, 1>(block + 16, at) : 0);
        });
}

/// 128 bytes of nibbles, 64 of the two bits above, 16 signed scales, then their factor.
void decodeQ6K(Packed block, float* out) {
    expand<16, 16>(
        out,
        [&](unsigned group) {
            return std::pair(halfAt(block + 208) * static_cast<std::int8_t>(block[192 + group]), 0.0F);
        },
        [&](unsigned at) { return bitField<64, 4>(block, at) + 16 * bitField<32, 2>(block + 128, at) - 32; });
}

constexpr std::array kUnevenLevels{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

void decodeIq4Nl(Packed block, float* out) {
    expand<1, 32>(
        out, [&](unsigned) { return std::pair(halfAt(block), 0.0F); },
        [&](unsigned at) { return kUnevenLevels[bitField<16, 4>(block + 2, at)]; });
}

void decodeIq4Xs(Packed block, float* out) {
    expand<8, 32>(
        out,
        [&](unsigned group) {
            return std::pair(halfAt(block) * (bitField<1, 4>(block + 4, group) +
                                              16 * bitField<1, 2>(block + 2, group) - 32),
                             0.0F);
        },
        [&](unsigned at) { return kUnevenLevels[bitField<16, 4>(block + 8, at)]; });
}

/// Four-bit floats, doubled to be whole.
constexpr std::array kDoubled{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

/// A power of two, then four-bit floats.
void decodeMxfp4(Packed block, float* out) {
    expand<1, 32>(
        out, [&](unsigned) { return std::pair(std::ldexp(1.0F, block[0] - 128), 0.0F); },
        [&](unsigned at) { return kDoubled[bitField<16, 4>(block + 1, at)]; });
}

/// Four eight-bit scales, then four-bit floats.
void decodeNvfp4(Packed block, float* out) {
    expand<4, 16>(
        out,
        [&](unsigned group) {
            const auto code = static_cast<std::uint8_t>(block[group] & 0x7FU);
            return std::pair(code == 0x7F ? 0 : static_cast<float>(std::bit_cast<FloatE4M3>(code)) / 2, 0.0F);
        },
        [&](unsigned at) { return kDoubled[bitField<8, 4>(block + 4, at)]; });
}

/// A float, then signed bytes. Their sums follow.
void decodeQ8K(Packed block, float* out) {
    float scale = 0;
    std::memcpy(&scale, block, sizeof scale);
    expand<1, 256>(
        out, [&](unsigned) { return std::pair(scale, 0.0F); },
        [&](unsigned at) { return static_cast<std::int8_t>(block[4 + at]); });
}

/// A scale, then a sign for each value.
void decodeQ1(Packed block, float* out) {
    expand<1, 128>(
        out, [&](unsigned) { return std::pair(halfAt(block), 0.0F); },
        [&](unsigned at) { return 2 * bitField<1, 1>(block + 2, at) - 1; });
}

/// Digits of base 3, as the fraction that a byte is of 256, in runs of 32, 16 and 4 bytes. Then a scale.
void decodeTq1(Packed block, float* out) {
    static constexpr std::array kPowers{1U, 3U, 9U, 27U, 81U};
    const auto digit = [](Packed bytes, unsigned run, unsigned at) {
        return static_cast<int>((bytes[at % run] * kPowers[at / run] & 255U) * 3 >> 8U) - 1;
    };
    expand<1, 256>(
        out, [&](unsigned) { return std::pair(halfAt(block + 52), 0.0F); },
        [&](unsigned at) {
            if (at < 160) {
                return digit(block, 32, at);
            }
            return at < 240 ? digit(block + 32, 16, at - 160) : digit(block + 48, 4, at - 240);
        });
}

void decodeTq2(Packed block, float* out) {
    expand<1, 256>(
        out, [&](unsigned) { return std::pair(halfAt(block + 64), 0.0F); },
        [&](unsigned at) { return bitField<32, 2>(block, at) - 1; });
}

constexpr auto kBlockTypes = std::to_array<BlockType>({
    {2, "Q4_0", 32, 18, decodeSmall<false, false>},
    {3, "Q4_1", 32, 20, decodeSmall<true, false>},
    {6, "Q5_0", 32, 22, decodeSmall<false, true>},
    {7, "Q5_1", 32, 24, decodeSmall<true, true>},
    {8, "Q8_0", 32, 34, decodeQ8},
    {10, "Q2_K", 256, 84, decodeQ2K},
    {11, "Q3_K", 256, 110, decodeQ3K},
    {12, "Q4_K", 256, 144, decodeQ45K<false>},
    {13, "Q5_K", 256, 176, decodeQ45K<true>},
    {14, "Q6_K", 256, 210, decodeQ6K},
    {15, "Q8_K", 256, 292, decodeQ8K},
    {16, "IQ2_XXS", 256, 66, decodeIq2Xxs},
    {17, "IQ2_XS", 256, 74, decodeIq2Xs},
    {18, "IQ3_XXS", 256, 98, decodeIq3Xxs},
    {19, "IQ1_S", 256, 50, decodeIq1S},
    {20, "IQ4_NL", 32, 18, decodeIq4Nl},
    {21, "IQ3_S", 256, 110, decodeIq3S},
    {22, "IQ2_S", 256, 82, decodeIq2S},
    {23, "IQ4_XS", 256, 136, decodeIq4Xs},
    {29, "IQ1_M", 256, 56, decodeIq1M},
    {34, "TQ1_0", 256, 54, decodeTq1},
    {35, "TQ2_0", 256, 66, decodeTq2},
    {39, "MXFP4", 32, 17, decodeMxfp4},
    {40, "NVFP4", 64, 36, decodeNvfp4},
    {41, "Q1_0", 128, 18, decodeQ1},
});

} // namespace

const BlockType* findBlockType(std::uint32_t code) {
    const auto* found = std::ranges::find(kBlockTypes, code, &BlockType::code);
    return found == kBlockTypes.end() ? nullptr : found;
}

} // namespace loupe
