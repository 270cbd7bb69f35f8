#include "core/checkpoint/formats/gguf_lattices.h"

#include "core/base/text.h"
#include "core/tensor/narrow_floats.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace loupe {
namespace {

constexpr unsigned kOctets = 32; ///< runs of eight values in a block

/// A line of the file has the name, the levels, and a digit for each coordinate of each point.
std::vector<float> latticeNamed(std::string_view name) {
    static constexpr auto kLines = std::to_array<std::string_view>({
#include "gguf-lattices.txt.inc"
    });
    const auto parts =
        split(*std::ranges::find(kLines, name,
                                 [](std::string_view line) { return line.substr(0, line.find(' ')); }),
              " ");
    const auto levels = split(parts[1], ",");
    std::vector<float> coordinates;
    for (const char digit : parts[2]) {
        coordinates.push_back(static_cast<float>(parseReal(levels[digit - '0']).value_or(0)));
    }
    return coordinates;
}

template <class Number>
Number wordAt(const std::uint8_t* bytes, std::size_t index = 0) {
    Number word{};
    std::memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

float scaleOfBlock(const std::uint8_t* block) {
    return static_cast<float>(std::bit_cast<Half>(wordAt<std::uint16_t>(block)));
}

unsigned nibbleAt(const std::uint8_t* bytes, unsigned index) {
    return bytes[index / 2] >> (index % 2 * 4) & 15U;
}

/// Seven signs are stored. The eighth makes the count of negative values even.
unsigned withParity(unsigned signs) {
    return (signs & 127U) | (std::popcount(signs & 127U) % 2U) << 7U;
}

template <std::size_t Size>
float* putPoint(const std::vector<float>& lattice, std::size_t point, float scale, unsigned signs,
                float* out) {
    for (std::size_t axis = 0; axis < Size; ++axis) {
        *out++ = scale * lattice[point * Size + axis] * ((signs >> axis & 1U) != 0 ? -1.0F : 1.0F);
    }
    return out;
}

float* putShiftedPoint(std::size_t point, float scale, bool isShiftedDown, float* out) {
    static const std::vector<float> kLattice = latticeNamed("IQ1_S");
    for (const float coordinate : std::span(kLattice).subspan(point * 8, 8)) {
        *out++ = scale * (coordinate + (isShiftedDown ? -0.125F : 0.125F));
    }
    return out;
}

float halfOdd(unsigned level) {
    return 0.5F + static_cast<float>(level);
}

} // namespace

/// A scale, 32 low bytes of points, and for each four a word of high bits, a scale and a shift.
void decodeIq1S(const std::uint8_t* block, float* out) {
    for (unsigned octet = 0; octet < kOctets; ++octet) {
        const unsigned word = wordAt<std::uint16_t>(block + 34, octet / 4);
        out = putShiftedPoint(block[2 + octet] | (word >> (octet % 4 * 3) & 7U) << 8U,
                              scaleOfBlock(block) * 2 * halfOdd(word >> 12U & 7U), word >> 15U != 0, out);
    }
}

/// 32 low bytes, 32 nibbles of high bits and a shift, and four words of scales whose tops spell the block's.
void decodeIq1M(const std::uint8_t* block, float* out) {
    unsigned scaleBits = 0;
    for (unsigned word = 0; word < 4; ++word) {
        scaleBits |= static_cast<unsigned>(wordAt<std::uint16_t>(block + 48, word) >> 12U) << (4 * word);
    }
    const auto scale = static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(scaleBits)));
    for (unsigned octet = 0; octet < kOctets; ++octet) {
        const unsigned high = nibbleAt(block + 32, octet);
        const unsigned level = wordAt<std::uint16_t>(block + 48, octet / 8) >> (octet / 2 % 4 * 3) & 7U;
        out = putShiftedPoint(block[octet] | (high & 7U) << 8U, scale * 2 * halfOdd(level), high >= 8, out);
    }
}

/// A scale, and for each four points their bytes and a word of signs and a scale.
void decodeIq2Xxs(const std::uint8_t* block, float* out) {
    static const std::vector<float> kLattice = latticeNamed("IQ2_XXS");
    for (unsigned octet = 0; octet < kOctets; ++octet) {
        const std::uint8_t* group = block + 2 + std::size_t{octet} / 4 * 8;
        const auto word = wordAt<std::uint32_t>(group + 4);
        out = putPoint<8>(kLattice, group[octet % 4], scaleOfBlock(block) * halfOdd(word >> 28U) / 4,
                          withParity(word >> (octet % 4 * 7)), out);
    }
}

/// A scale, 32 words of a point and its signs, and 16 nibbles of scales.
void decodeIq2Xs(const std::uint8_t* block, float* out) {
    static const std::vector<float> kLattice = latticeNamed("IQ2_XS");
    for (unsigned octet = 0; octet < kOctets; ++octet) {
        const unsigned word = wordAt<std::uint16_t>(block + 2, octet);
        out = putPoint<8>(kLattice, word & 511U,
                          scaleOfBlock(block) * halfOdd(nibbleAt(block + 66, octet / 2)) / 4,
                          withParity(word >> 9U), out);
    }
}

/// A scale, 32 low bytes, 32 of signs, 8 of high bits, and 16 nibbles of scales.
void decodeIq2S(const std::uint8_t* block, float* out) {
    static const std::vector<float> kLattice = latticeNamed("IQ2_S");
    for (unsigned octet = 0; octet < kOctets; ++octet) {
        const unsigned high = block[66 + octet / 4] >> (octet % 4 * 2) & 3U;
        out = putPoint<8>(kLattice, block[2 + octet] | high << 8U,
                          scaleOfBlock(block) * halfOdd(nibbleAt(block + 74, octet / 2)) / 4,
                          block[34 + octet], out);
    }
}

/// A scale, 64 points of four values, and for each eight a word of signs and a scale.
void decodeIq3Xxs(const std::uint8_t* block, float* out) {
    static const std::vector<float> kLattice = latticeNamed("IQ3_XXS");
    for (unsigned point = 0; point < 2 * kOctets; ++point) {
        const auto word = wordAt<std::uint32_t>(block + 66, point / 8);
        out = putPoint<4>(kLattice, block[2 + point], scaleOfBlock(block) * halfOdd(word >> 28U) / 2,
                          withParity(word >> (point / 2 % 4 * 7)) >> (point % 2 * 4), out);
    }
}

/// A scale, 64 low bytes, 8 of high bits, 32 of signs, and 8 nibbles of scales.
void decodeIq3S(const std::uint8_t* block, float* out) {
    static const std::vector<float> kLattice = latticeNamed("IQ3_S");
    for (unsigned point = 0; point < 2 * kOctets; ++point) {
        const unsigned high = block[66 + point / 8] >> (point % 8) & 1U;
        out = putPoint<4>(kLattice, block[2 + point] | high << 8U,
                          scaleOfBlock(block) * 2 * halfOdd(nibbleAt(block + 106, point / 8)),
                          nibbleAt(block + 74, point), out);
    }
}

} // namespace loupe
