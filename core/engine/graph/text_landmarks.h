#pragma once

#include "core/protocol/outline.h"

#include <optional>

namespace loupe {

struct AttentionSite {
    Slot queries{}; ///< [batch, heads, steps, width of a head]
    Slot keys{};    ///< with fewer heads, where they are shared
    Slot bias{};
    std::int64_t heads = 0;
    double scale = 1;
    double cap = 0;
    bool isCross = false;
};

/// Where the values that people ask about are in a text model's graph.
struct TextLandmarks {
    /// One for an encoder or a decoder, and two for both.
    struct Stack {
        Slot words{};
        std::vector<Slot> blocks; ///< their outputs
        std::vector<AttentionSite> attention;
    };

    std::vector<Stack> stacks;
    /// A batch may bring its own.
    std::optional<Slot> positions;
    std::optional<Slot> segments;
};

} // namespace loupe
