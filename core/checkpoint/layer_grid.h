#pragma once

#include "core/checkpoint/diff.h"

namespace loupe {

/// A diff of a model whose layers repeat, with a row for each module and a column for each layer.
struct LayerGrid {
    std::vector<std::string> modules; ///< as "self_attn.q_proj"
    std::int64_t layerCount = 0;
    /// Row by row: places in the diff's changes, or -1. Of a module's experts, the one that changed most.
    std::vector<std::int64_t> cells;

    std::int64_t at(std::size_t module, std::int64_t layer) const {
        return cells[module * layerCount + layer];
    }
};

/// Empty unless most of the compared tensors lie in stacks of like layers, as a transformer's do.
LayerGrid layerGridOf(const Diff& diff);

} // namespace loupe
