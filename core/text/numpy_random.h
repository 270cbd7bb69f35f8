#pragma once

#include <cstdint>
#include <optional>

namespace loupe {

/// The numbers of numpy.random.default_rng(seed).integers(bound), so that a bootstrap draws sacreBLEU's
/// samples.
class NumpyRandom {
public:
    explicit NumpyRandom(std::uint32_t seed);

    std::uint32_t below(std::uint32_t bound);

private:
    std::uint32_t next();

    __uint128_t m_state = 0;
    __uint128_t m_increment = 0;
    std::optional<std::uint32_t> m_upperHalf;
};

} // namespace loupe
