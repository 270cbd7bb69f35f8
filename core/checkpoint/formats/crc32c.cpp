#include "core/checkpoint/formats/crc32c.h"

#include <array>
#include <bit>

namespace loupe {
namespace {

constexpr std::array<std::uint32_t, 256> kCastagnoli = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; ++bit) {
            table[byte] = (table[byte] >> 1U) ^ ((table[byte] & 1U) * 0x82F6'3B78U);
        }
    }
    return table;
}();

} // namespace

std::uint32_t maskedCrc32c(std::string_view bytes) {
    std::uint32_t sum = ~0U;
    for (const char byte : bytes) {
        sum = kCastagnoli[(sum ^ static_cast<std::uint8_t>(byte)) & 0xFFU] ^ (sum >> 8U);
    }
    return std::rotr(~sum, 15) + 0xA282'EAD8U;
}

} // namespace loupe
