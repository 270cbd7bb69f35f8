#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace loupe {

// Floats of 8 and 16 bits. They round and overflow as PyTorch's do, and have no branches that keep a loop
// from being vectorised.

/// Which codes are not finite numbers.
enum class SpecialCodes {
    Ieee,              ///< the top exponent is for infinity and NaN
    NanAtTop,          ///< "fn": only the top code is NaN, and overflow saturates
    NanAtNegativeZero, ///< "fnuz": overflow gives NaN too
};

template <class Code, std::uint32_t MantissaBits, std::uint32_t Bias, SpecialCodes Specials>
class NarrowFloat {
public:
    NarrowFloat() = default;

    explicit NarrowFloat(float number) {
        const std::uint32_t sign = std::signbit(number) ? kSign : 0;
        const std::uint32_t magnitude = nearestCode(std::abs(number));
        if constexpr (Specials == SpecialCodes::Ieee) {
            m_code = sign | (std::isnan(number) ? kQuietNan : std::min(magnitude, kInfinity));
        } else if constexpr (Specials == SpecialCodes::NanAtTop) {
            m_code = sign | (std::isnan(number) ? kTop : std::min(magnitude, kTop - 1));
        } else {
            const std::uint32_t finite = magnitude == 0 ? 0 : sign | magnitude;
            m_code = magnitude > kTop ? kSign : finite;
        }
    }

    explicit operator float() const {
        const std::uint32_t magnitude = m_code & kTop;
        const auto subnormal = std::bit_cast<std::uint32_t>(
            static_cast<float>(static_cast<std::int32_t>(magnitude)) * kSmallest);
        std::uint32_t bits =
            chosen(magnitude >> MantissaBits == 0, subnormal, (magnitude << kDroppedBits) + kRebias);
        if constexpr (Specials == SpecialCodes::Ieee) {
            bits |= chosen(magnitude >= kInfinity, kFloatExponent, 0);
        } else {
            const bool isNan = Specials == SpecialCodes::NanAtTop ? magnitude == kTop : m_code == kSign;
            bits = chosen(isNan, kFloatNan, bits);
        }
        return std::bit_cast<float>(bits | (m_code & kSign) << (32 - (8 * sizeof(Code))));
    }

private:
    static constexpr std::uint32_t kSign = 1U << ((8 * sizeof(Code)) - 1);
    static constexpr std::uint32_t kTop = kSign - 1;
    static constexpr std::uint32_t kInfinity = kTop >> MantissaBits << MantissaBits;
    static constexpr std::uint32_t kQuietNan = kInfinity | 1U << (MantissaBits - 1);
    static constexpr std::uint32_t kDroppedBits = 23 - MantissaBits;
    static constexpr std::uint32_t kRebias = (127 - Bias) << 23U;
    static constexpr std::uint32_t kFloatExponent = 0x7F80'0000;
    static constexpr std::uint32_t kFloatNan = 0x7FC0'0000;
    static constexpr float kSmallestNormal = std::bit_cast<float>(kRebias + (1U << 23U));
    static constexpr float kSmallest = kSmallestNormal / (1U << MantissaBits);

    /// By a mask: the compiler would move float arithmetic behind a branch, and then not vectorise it.
    static std::uint32_t chosen(bool condition, std::uint32_t ifTrue, std::uint32_t ifFalse) {
        const std::uint32_t mask = 0U - static_cast<std::uint32_t>(condition);
        return (ifTrue & mask) | (ifFalse & ~mask);
    }

    /// Halves go to the even code. Past the type's range, the codes go on.
    static std::uint32_t nearestCode(float magnitude) {
        // In a sum with this, a float's last bit is worth the smallest subnormal, so the processor rounds.
        constexpr float kAnchor = kSmallest * (1U << 23U);
        const std::uint32_t subnormal =
            std::bit_cast<std::uint32_t>(magnitude + kAnchor) - std::bit_cast<std::uint32_t>(kAnchor);
        const std::uint32_t bits = std::bit_cast<std::uint32_t>(magnitude) - kRebias;
        const std::uint32_t isOdd = (bits >> kDroppedBits) & 1U;
        const std::uint32_t normal = (bits + (1U << (kDroppedBits - 1)) - 1 + isOdd) >> kDroppedBits;
        return chosen(magnitude < kSmallestNormal, subnormal, normal);
    }

    Code m_code = 0;
};

using Half = NarrowFloat<std::uint16_t, 10, 15, SpecialCodes::Ieee>;
using FloatE4M3 = NarrowFloat<std::uint8_t, 3, 7, SpecialCodes::NanAtTop>;
using FloatE5M2 = NarrowFloat<std::uint8_t, 2, 15, SpecialCodes::Ieee>;
using FloatE4M3Uz = NarrowFloat<std::uint8_t, 3, 8, SpecialCodes::NanAtNegativeZero>;
using FloatE5M2Uz = NarrowFloat<std::uint8_t, 2, 16, SpecialCodes::NanAtNegativeZero>;

/// The upper half of a float32.
class BrainFloat {
public:
    BrainFloat() = default;
    explicit BrainFloat(float number) {
        const auto bits = std::bit_cast<std::uint32_t>(number);
        const std::uint32_t isOdd = (bits >> 16U) & 1U;
        m_code = std::isnan(number) ? 0x7FC0 : (bits + 0x7FFF + isOdd) >> 16U;
    }
    explicit operator float() const { return std::bit_cast<float>(std::uint32_t{m_code} << 16U); }

private:
    std::uint16_t m_code = 0;
};

/// A power of two, from 2⁻¹²⁷ up, or NaN.
class FloatE8M0 {
public:
    FloatE8M0() = default;
    explicit FloatE8M0(float number) {
        const auto bits = std::bit_cast<std::uint32_t>(std::abs(number));
        const std::uint32_t half = bits >> 23U == 0 ? 0x3F'FFFF : 0x40'0000;
        m_code = std::min<std::uint32_t>((bits + half) >> 23U, kNan);
    }
    explicit operator float() const {
        if (m_code == kNan) {
            return NAN;
        }
        return m_code == 0 ? 0x1p-127F : std::bit_cast<float>(std::uint32_t{m_code} << 23U);
    }

private:
    static constexpr std::uint8_t kNan = 0xFF;
    std::uint8_t m_code = 0;
};

} // namespace loupe
