#include "core/text/numpy_random.h"

#include <array>
#include <bit>
#include <utility>

namespace loupe {
namespace {

constexpr __uint128_t kPcgMultiplier = __uint128_t{0x2360ED051FC65DA4} << 64U | 0x4385DF649FCCF645;

/// A hash whose constant moves on with each use.
struct RollingHash {
    std::uint32_t constant;
    std::uint32_t multiplier;

    std::uint32_t operator()(std::uint32_t value) {
        value ^= constant;
        constant *= multiplier;
        value *= constant;
        return value ^ value >> 16U;
    }
};

/// NumPy's SeedSequence.
std::array<std::uint64_t, 4> spreadSeed(std::uint32_t seed) {
    RollingHash absorb{0x43B0D7E5, 0x931E8875};
    std::array<std::uint32_t, 4> pool{absorb(seed), absorb(0), absorb(0), absorb(0)};
    for (const std::uint32_t& from : pool) {
        for (std::uint32_t& to : pool) {
            if (&from != &to) {
                to = 0xCA01F9DD * to - 0x4973F715 * absorb(from);
                to ^= to >> 16U;
            }
        }
    }
    RollingHash squeeze{0x8B51F9DD, 0x58F38DED};
    std::array<std::uint64_t, 4> words{};
    for (std::size_t half = 0; half < 8; ++half) {
        words.at(half / 2) |= std::uint64_t{squeeze(pool.at(half % 4))} << (32 * (half % 2));
    }
    return words;
}

} // namespace

NumpyRandom::NumpyRandom(std::uint32_t seed) {
    const std::array words = spreadSeed(seed);
    m_increment = (__uint128_t{words[2]} << 64U | words[3]) << 1U | 1U;
    m_state = (m_increment + (__uint128_t{words[0]} << 64U | words[1])) * kPcgMultiplier + m_increment;
}

/// PCG64, in halves.
std::uint32_t NumpyRandom::next() {
    if (const auto waiting = std::exchange(m_upperHalf, std::nullopt)) {
        return *waiting;
    }
    m_state = m_state * kPcgMultiplier + m_increment;
    const std::uint64_t bits =
        std::rotr(static_cast<std::uint64_t>(m_state >> 64U ^ m_state), static_cast<int>(m_state >> 122U));
    m_upperHalf = bits >> 32U;
    return static_cast<std::uint32_t>(bits);
}

/// Lemire's method.
std::uint32_t NumpyRandom::below(std::uint32_t bound) {
    for (;;) {
        const std::uint64_t scaled = std::uint64_t{next()} * bound;
        const auto fraction = static_cast<std::uint32_t>(scaled);
        if (fraction >= bound || fraction >= (0U - bound) % bound) {
            return scaled >> 32U;
        }
    }
}

} // namespace loupe
