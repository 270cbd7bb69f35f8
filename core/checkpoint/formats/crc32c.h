#pragma once

#include <cstdint>
#include <string_view>

namespace loupe {

/// CRC-32C, scrambled as TensorFlow's files store it.
std::uint32_t maskedCrc32c(std::string_view bytes);

} // namespace loupe
