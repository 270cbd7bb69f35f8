#pragma once

#include <cstdint>

namespace loupe {

/// What this process can still take: the least of what the machine, its control group and its ulimit leave.
std::int64_t freeMemoryBytes();

} // namespace loupe
