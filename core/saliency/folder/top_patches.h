#pragma once

#include "core/saliency/activations.h"
#include "core/saliency/explanation.h"

namespace loupe {

struct TopPatch {
    std::size_t picture = 0;
    float value = 0;
    Corners place; ///< around the cell with that value, in shares of the photo's sides
};

/// For each channel of a layer, the patches that excite it most: one for each picture, the highest first.
struct TopPatches {
    static constexpr std::size_t kKept = 24;

    std::string layer;
    std::vector<std::vector<TopPatch>> byChannel;

    /// `seen` is the part of the photo that the model saw.
    void add(std::size_t picture, const Corners& seen, const ChannelMaxima& peaks);
};

} // namespace loupe
