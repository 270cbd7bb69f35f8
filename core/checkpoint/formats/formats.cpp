#include "core/checkpoint/formats/formats.h"

#include <array>

namespace loupe {

std::span<const Format> formatTable() {
    // Formats with a magic number come before those known only by their structure.
    static constexpr auto kFormats = std::to_array<Format>({
        {"torch.save", looksLikeZip, readZip},
        {"legacy torch.save", looksLikeTorchLegacy, readTorchLegacy},
        {"NumPy", looksLikeNpy, readNpy},
        {"safetensors", looksLikeSafetensors, readSafetensors},
    });
    return kFormats;
}

} // namespace loupe
